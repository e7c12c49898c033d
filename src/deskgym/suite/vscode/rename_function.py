from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.files import Home, file, replaced
from deskgym.suite._tags import tags
from deskgym.suite.vscode._editor import editor, texts

PROJECT = "Documents/storefront"
NAMES = {
    "calc_total": ("order_total", "amount_due"),
    "get_sum": ("basket_value", "goods_value"),
    "do_price": ("price_lines", "net_price"),
    "add_up": ("sum_lines", "lines_total"),
}
MODULES = ("invoices", "quotes", "refunds", "checkout", "reminders", "exports", "vouchers", "statements")
PRICING = '''"""Prices, in cents."""

TAX_PERCENT = {n}


def @(lines):
    return sum(line["price"] * line["count"] for line in lines)


def {old}_with_tax(lines):
    """As @, with tax."""
    return @(lines) * (100 + TAX_PERCENT) // 100


def cached_{old}(order):
    if "total" not in order:
        order["total"] = @(order["lines"])
    return order["total"]
'''
CALLERS = (
    "from shop.pricing import @\n\n\ndef large_{module}(orders):\n"
    '    return [order for order in orders if @(order["lines"]) > {n}000]\n',
    "from shop import pricing\n\n\ndef tax_on_{module}(lines):\n"
    "    return pricing.{old}_with_tax(lines) - pricing.@(lines)\n",
    'from shop import pricing\n\n# Each name is looked up in shop.pricing.\nCOLUMNS = ["@", "{old}_with_tax"]\n\n\n'
    "def {module}_row(lines):\n    return [getattr(pricing, name)(lines) for name in COLUMNS]\n",
    "from shop.pricing import cached_{old}\n\n\ndef sorted_{module}(orders):\n"
    "    return sorted(orders, key=cached_{old})[:{n}]\n",
)


def build(rng: Random) -> Scenario:
    old = rng.choice(list(NAMES))
    new = rng.choice(NAMES[old])
    modules = rng.sample(MODULES, 7)
    forms = {"shop/pricing.py": PRICING.format(old=old, n=rng.randint(5, 9))}
    for module, source in zip(modules, CALLERS * 2, strict=False):
        forms[f"shop/{module}.py"] = source.format(old=old, module=module, n=rng.randint(2, 40))
    forms["README.md"] = f"# Storefront\n\nPrices come from `@(lines)`, or from `{old}_with_tax(lines)` on invoices.\n"
    forms["shop/__init__.py"] = ""
    forms["CHANGELOG.md"] = f"# Changes\n\n## 1.4\n\n- `{old}` counts in cents.\n\n## 1.3\n\n- Added `{old}`.\n"
    forms = {f"{PROJECT}/{path}": form for path, form in forms.items()}
    wanted = {path: form.replace("@", new) for path, form in forms.items() if "@" in form}
    home = Home(
        {path: form.replace("@", old) for path, form in forms.items()}, results=list(wanted), tidy=[f"{PROJECT}/*.py"]
    )
    uses = sum(form.count("@") for form in forms.values())
    readme, pricing = f"{PROJECT}/README.md", file(f"{PROJECT}/shop/pricing.py")
    caller, lookup = (file(f"{PROJECT}/shop/{module}.py") for module in (modules[0], modules[2]))

    return Scenario(
        instruction=f"Nobody can tell what the function {old} in this project does. Rename it to {new} everywhere: in "
        "the code, its comments and the README, with no alias left behind. The changelog is history, so leave it "
        "alone, and change nothing else: other functions keep their names.",
        setup=[home.write, editor(PROJECT)],
        checks=[
            texts("code", {path: content for path, content in wanted.items() if path != readme}),
            texts("README", {readme: wanted[readme]}),
            home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'shift', 'h')",
            "wait('Toggle Search Details')",
            f"type({old!r})",
            "hotkey('alt', 'w')",
            rf"type('\t{new}')",
            "click('Toggle Search Details')",
            "wait('files to exclude', role='entry')",
            "click('files to exclude', role='entry')",
            r"type('CHANGELOG.md\n')",
            f"wait('{uses} results in {len(wanted)} files')",
            "click('Replace All (Ctrl+Alt+Enter)')",
            "wait('Replace', role='push-button')",
            "click('Replace', role='push-button')",
            f"""wait("Replaced {uses} occurrences across {len(wanted)} files with '{new}'.")""",
        ],
        alternatives=[Alternative("saved with Windows line endings", {pricing: replaced("\n", "\r\n")})],
        near_misses=[
            NearMiss("a caller is missed", "code", {caller: replaced(new, old)}),
            NearMiss("the name in a string is missed", "code", {lookup: replaced(new, old)}),
            NearMiss("the comment is missed", "code", {pricing: replaced(f"As {new}", f"As {old}")}),
            NearMiss("longer names are changed too", "code", {pricing: replaced(old, new)}),
            NearMiss("an alias is left", "code", {pricing: lambda data: data + f"{old} = {new}\n".encode()}),
            NearMiss("the README is missed", "README", {file(readme): replaced(new, old)}),
            NearMiss("the changelog is changed", "other files", home.edited(write=[f"{PROJECT}/CHANGELOG.md"])),
        ],
    )


TASK = Task(
    id="vscode/rename-function",
    domain="vscode",
    build=build,
    version=2,
    tags=tags("medium", "coding", "search", "editing", terminal=True),
)
