"""Small tasks in OSWorld's format that start no application."""


def shell(command, **more):
    return {"type": "execute", "parameters": {"command": command, "shell": True, **more}}


def rule(text):
    return {"type": "rule", "rules": {"expected": text}}


def output(command):
    return {"type": "vm_command_line", "command": command, "shell": True}


def note_task(name="note", **fields):
    """Passed by writing `hello` to `note.txt`."""
    evaluator = {"func": "exact_match", "result": output("cat note.txt"), "expected": rule("hello")}
    return {"id": name, "instruction": "Write the note.", "evaluator": evaluator} | fields


WRITE = "open('note.txt', 'w').write('hello')"
WEB = note_task("web", config=[{"type": "chrome_open_tabs", "parameters": {"urls_to_open": ["https://example.com"]}}])
