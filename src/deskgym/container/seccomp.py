"""The system calls that a container may make. All others fail with ENOSYS.

Left out: mounting, joining namespaces, modules, keyrings, BPF, io_uring, userfaultfd, perf, clocks and file
handles. New namespaces and chroot are allowed, because the browsers' own sandboxes are built from them.
"""

from typing import Any

_FILES = """
access cachestat chdir chmod chown chroot close close_range copy_file_range creat dup dup2 dup3 faccessat
faccessat2 fadvise64 fallocate fchdir fchmod fchmodat fchmodat2 fchown fchownat fcntl fdatasync fgetxattr
flistxattr flock fremovexattr fsetxattr fstat fstatfs fsync ftruncate futimesat getcwd getdents getdents64
getxattr inotify_add_watch inotify_init inotify_init1 inotify_rm_watch ioctl lchown lgetxattr link linkat
listxattr llistxattr lremovexattr lseek lsetxattr lstat mkdir mkdirat mknod mknodat newfstatat open openat
openat2 pipe pipe2 pread64 preadv preadv2 pwrite64 pwritev pwritev2 read readahead readlink readlinkat readv
removexattr rename renameat renameat2 rmdir sendfile setxattr splice stat statfs statx symlink symlinkat sync
sync_file_range syncfs tee truncate umask unlink unlinkat utime utimensat utimes write writev
"""
_MEMORY = """
brk get_mempolicy madvise membarrier memfd_create mincore mlock mlock2 mlockall mmap mprotect mremap msync
munlock munlockall munmap pkey_alloc pkey_free pkey_mprotect
"""
_PROCESSES = """
arch_prctl capget capset clone execve execveat exit exit_group fork get_robust_list getcpu getegid geteuid
getgid getgroups getpgid getpgrp getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage
getsid gettid getuid ioprio_get ioprio_set landlock_add_rule landlock_create_ruleset landlock_restrict_self
pidfd_open prctl ptrace rseq sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr
sched_getparam sched_getscheduler sched_rr_get_interval sched_setaffinity sched_setattr sched_setparam
sched_setscheduler sched_yield seccomp set_robust_list set_tid_address setfsgid setfsuid setgid setgroups
setpgid setpriority setregid setresgid setresuid setreuid setrlimit setsid setuid sysinfo times uname unshare
vfork wait4 waitid
"""
_SIGNALS_AND_WAITS = """
alarm clock_getres clock_gettime clock_nanosleep epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2
epoll_wait eventfd eventfd2 futex futex_waitv getitimer gettimeofday kill nanosleep pause pidfd_send_signal
poll ppoll pselect6 restart_syscall rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn
rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo select setitimer sigaltstack signalfd signalfd4 tgkill time
timer_create timer_delete timer_getoverrun timer_gettime timer_settime timerfd_create timerfd_gettime
timerfd_settime tkill
"""
_SOCKETS_AND_IPC = """
accept accept4 bind connect getpeername getsockname getsockopt listen mq_getsetattr mq_notify mq_open
mq_timedreceive mq_timedsend mq_unlink msgctl msgget msgrcv msgsnd recvfrom recvmmsg recvmsg semctl semget
semop semtimedop sendmmsg sendmsg sendto setsockopt shmat shmctl shmdt shmget shutdown socketpair
"""

_ENOSYS = 38
_AF_UNIX, _AF_INET, _AF_INET6, _AF_NETLINK = 1, 2, 10, 16
_NETLINK_ROUTE, _NETLINK_SOCK_DIAG, _NETLINK_AUDIT, _NETLINK_UEVENT = 0, 4, 9, 15


def _allow(name: str, arguments: dict[int, int]) -> dict[str, Any]:
    conditions = [{"index": index, "op": "SCMP_CMP_EQ", "value": value} for index, value in arguments.items()]
    return {"names": [name], "action": "SCMP_ACT_ALLOW", "args": conditions}


def profile() -> dict[str, Any]:
    """The profile in the form of the OCI runtime specification."""
    names = (_FILES + _MEMORY + _PROCESSES + _SIGNALS_AND_WAITS + _SOCKETS_AND_IPC).split()
    netlink = (_NETLINK_ROUTE, _NETLINK_SOCK_DIAG, _NETLINK_AUDIT, _NETLINK_UEVENT)
    return {
        "defaultAction": "SCMP_ACT_ERRNO",
        "defaultErrnoRet": _ENOSYS,
        "syscalls": [
            {"names": names, "action": "SCMP_ACT_ALLOW"},
            # Not every family respects network namespaces: vsock reaches the hypervisor from any of them.
            *(_allow("socket", {0: family}) for family in (_AF_UNIX, _AF_INET, _AF_INET6)),
            *(_allow("socket", {0: _AF_NETLINK, 2: protocol}) for protocol in netlink),
            # A process may set only its own limits: a CPU limit on process 1 would end the container.
            _allow("prlimit64", {0: 0}),
            _allow("prlimit64", {2: 0}),
        ],
    }
