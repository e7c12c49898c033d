"""Invoices as PDF files."""

from deskgym.services.pages import dollars
from deskgym.services.pdf_files import assembled
from deskgym.services.shop.goods import Order

_ROWS_ON_A_PAGE = 32
_Row = tuple[int, dict[int, str]]  # A font size, and texts by their distance from the left edge.


def invoice(order: Order) -> bytes:
    """The same order always gives the same bytes."""
    rows: list[_Row] = [
        (22, {60: "Deskhaven", 400: "Invoice"}),
        (10, {60: "200 Commerce Park, Dayton 45402", 400: f"Order {order.number}"}),
        (10, {60: f"Deliver to: {order.address}"[:68], 400: f"Date: {order.day}"}),
        (10, {60: f"Your reference: {order.reference or 'none'}"[:68], 400: f"Payment: {order.payment}"}),
        (10, {}),
        (12, {60: "Item", 350: "Quantity", 420: "Price", 490: "Amount"}),
    ]
    for it in order.lines:
        amounts = {350: str(it.quantity), 420: dollars(it.price), 490: dollars(it.quantity * it.price)}
        rows.append((10, {60: f"{it.product}, {it.variant}", **amounts}))
    rows += [(10, {}), *((10, {350: label, 490: dollars(amount)}) for label, amount in order.sums)]
    rows.append((12, {350: "Total", 490: dollars(order.total)}))
    return _document([_content(rows[at : at + _ROWS_ON_A_PAGE]) for at in range(0, len(rows), _ROWS_ON_A_PAGE)])


def _content(rows: list[_Row]) -> str:
    return "\n".join(
        f"BT /F {size} Tf {left} {720 - 20 * n} Td <{text.encode('cp1252', 'replace').hex()}> Tj ET"
        for n, (size, texts) in enumerate(rows)
        for left, text in texts.items()
    )


def _document(pages: list[str]) -> bytes:
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for page in pages:
        objects += [
            f"<< /Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(page)} >>\nstream\n{page}\nendstream",
        ]
    return assembled(objects)
