/* Changes names that tasks look for and that are compiled in. Preloaded into Chromium and Files. */

void *dlsym(void *, const char *);
char *getenv(const char *);
int strcmp(const char *, const char *);
int unsetenv(const char *);

#define NEXT ((void *)-1)
#define PR_SET_NAME 15

static const char *renamed(const char *name, const char *old, const char *variable) {
    const char *wanted = name && !strcmp(name, old) ? getenv(variable) : 0;
    return wanted ? wanted : name;
}

/* The application's name in the accessibility tree. */
const char *atk_object_get_name(void *object) {
    static const char *(*next)(void *);
    static void *(*root)(void);
    if (!next) {
        root = dlsym(NEXT, "atk_get_root");
        next = dlsym(NEXT, "atk_object_get_name");
    }
    const char *name = next(object), *wanted = renamed(name, "Chromium", "DESKGYM_APPLICATION_NAME");
    return wanted != name && object == root() ? wanted : name;
}

/* GTK 4 no longer capitalises a window's class. */
int XSetClassHint(void *display, unsigned long window, const char **names) {
    int (*next)(void *, unsigned long, const char **) = dlsym(NEXT, "XSetClassHint");
    const char *changed[] = {names[0], renamed(names[1], "org.gnome.Nautilus", "DESKGYM_WINDOW_CLASS")};
    return next(display, window, changed);
}

/* The main process's name. Its children keep theirs, so that `pkill chrome` lets it shut them down in order. */
int prctl(int option, long first, long second, long third, long fourth) {
    static int (*next)(int, ...);
    if (!next) {
        next = dlsym(NEXT, "prctl");
        unsetenv("LD_PRELOAD");
    }
    if (option == PR_SET_NAME)
        first = (long)renamed((const char *)first, "chromium", "DESKGYM_PROCESS_NAME");
    return next(option, first, second, third, fourth);
}
