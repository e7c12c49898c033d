"""How the commands that serve come to an end."""

import subprocess
import sys

SIGNALLED_IN_A_THREAD = """
import signal, threading, time
from deskgym.cli.options import wait_for_the_end

def take_the_signal():
    while signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        time.sleep(0.05)
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

threading.Thread(target=take_the_signal).start()
wait_for_the_end()
"""


def test_a_server_ends_whichever_of_its_threads_gets_the_signal():
    assert subprocess.run([sys.executable, "-c", SIGNALLED_IN_A_THREAD], timeout=60).returncode == 0
