"""Adds code_workbench.js to VS Code, and makes its file dialog call that script when it is confirmed."""

import sys
from pathlib import Path

WORKBENCH = Path("/opt/code-server/share/code-server/lib/vscode/out/vs/code/browser/workbench/workbench.js")
CONFIRM = b"async onDidAccept(){if(this.busy=!0,"
HOOK = b"{const typed=await deskgymTypedPath(this);if(typed!==null)return typed;"

source = WORKBENCH.read_bytes()
if source.count(CONFIRM) != 1:
    sys.exit(f"{WORKBENCH} does not hold the file dialog in the known form.")
addition = Path(__file__).with_name("code_workbench.js").read_bytes()
WORKBENCH.write_bytes(source.replace(CONFIRM, CONFIRM.replace(b"{", HOOK)) + b"\n" + addition)
