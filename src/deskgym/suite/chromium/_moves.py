"""Turns that solutions in the browser share."""


def visit(address: str, title: str) -> list[str]:
    return ["hotkey('ctrl', 'l')", rf"type('{address}\n')", f"wait(window={title!r})"]


def follow(link: str, title: str, role: str = "link") -> list[str]:
    """`title` is a part of the new page's title that the old one lacks."""
    return [f"wait({link!r}, role={role!r})", f"click({link!r}, role={role!r})", f"wait(window={title!r})"]


def back(title: str) -> list[str]:
    return ["hotkey('alt', 'left')", f"wait(window={title!r})"]


def press(button: str, then: str, role: str = "push-button") -> list[str]:
    """`then` names an element that shows once the button has had its effect."""
    return [f"wait({button!r}, role={role!r})", f"click({button!r}, role={role!r})", f"wait({then!r})"]


def from_menu(button: str, item: str) -> list[str]:
    """In the menu of a row in the settings."""
    return [*press(button, item), f"click({item!r}, role='menu-item')", f"wait({item!r}, role='menu-item', gone=True)"]


def choose(menu: str, option: str) -> list[str]:
    """In a page's drop-down list."""
    return [f"wait({menu!r}, role='combo-box')", f"click({menu!r}, role='combo-box')", rf"type('{option}\n')"]


def refill(field: str, text: str) -> list[str]:
    """In place of what the field holds."""
    *enter, typing = fill(field, text)
    return [*enter, "hotkey('ctrl', 'a')", typing]


def fill(field: str, text: str) -> list[str]:
    """In an empty field."""
    return [f"wait({field!r}, role='entry')", f"click({field!r}, role='entry')", f"type({text!r})"]
