"""Where Chrome and its files are on each system, and which addresses need the internet."""

import ipaddress
from urllib.parse import urlsplit

from deskgym.osworld.files import BadTask
from deskgym.osworld.machine import Machine


def _arm(machine: Machine) -> bool:
    processor = machine.processor().lower()
    return "arm" in processor or "aarch" in processor


def program(machine: Machine) -> str:
    if machine.platform == "Windows":
        return r"C:\Program Files\Google\Chrome\Application\chrome.exe"
    if machine.platform == "Darwin":
        return "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    return "chromium" if _arm(machine) else "google-chrome"


def user_file(machine: Machine, *names: str) -> str:
    """A path in the user data directory, for the machine to expand."""
    if machine.platform == "Windows":
        return "\\".join((r"%LOCALAPPDATA%\Google\Chrome\User Data", *names))
    if machine.platform == "Darwin":
        folder = "~/Library/Application Support/Google/Chrome"
    elif machine.platform != "Linux":
        raise BadTask(f"Chrome's folder on {machine.platform} is not known.")
    elif _arm(machine) and machine.is_folder("~/snap/chromium"):
        folder = "~/snap/chromium/common/chromium"  # OSWorld's ARM image has the snap. Ours does not.
    else:
        folder = "~/.config/google-chrome"
    return "/".join((folder, *names))


def online(url: str) -> bool:
    """Whether loading the address needs the internet."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    host = parts.hostname or ""
    if parts.scheme not in ("http", "https", "ftp") or f".{host}".endswith(".localhost"):
        return False
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return True
    return not (address.is_loopback or address.is_unspecified)
