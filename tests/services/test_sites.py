"""The built-in web sites, without a desktop."""

import re
from pathlib import Path
from random import Random

import pypdfium2
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from made_sites import HEAD, LINE, SEAT, chat, expenses, travel
from werkzeug.test import Client, EnvironBuilder, run_wsgi_app

from deskgym.authoring.web import Articles, SearchSite, Shop, dollars
from deskgym.suite.chromium import _goods, _listings

RNG = Random(0)
GOODS, OFFICES = _goods.products(RNG), _goods.addresses(RNG)
ORDERS = _goods.orders(RNG, GOODS, OFFICES)
ARTICLES, FIRMS = _listings.articles(RNG), _listings.businesses(RNG, ["Reno", "Tulsa"])
ITEM = next(it for it in GOODS if it.stock["Black"] > 9 and not it.stock["White"])
ADDRESS = {"label": "Depot", "name": "Sam", "street": "1 Mill", "town": "Reno", "zip": "12345", "phone": "2015550100"}
CHECKOUT = {"address": "2", "delivery": "Express", "payment": "Company account", "terms": "yes"}
HOSTILE = '"><script>alert(1)</script>{{7*7}}'


class Visitor:
    def __init__(self, site):
        self.site, self.client = site, Client(site.app)

    def open(self, path, data=None, status=200, **query):
        method = "GET" if data is None else "POST"
        response = self.client.open(
            path, base_url=self.site.url, method=method, data=data, query_string=query, follow_redirects=True
        )
        assert response.status_code == status
        return response

    def page(self, *arguments, **keywords):
        return BeautifulSoup(self.open(*arguments, **keywords).text, "lxml")

    def listed(self, path, selector, **query):
        """The texts on all pages, by following "Next"."""
        page = self.page(path, **query)
        texts = [each.text for each in page.select(selector)]
        while link := page.find("a", string="Next"):
            page = BeautifulSoup(self.client.get(path + link["href"]).text, "lxml")
            texts += [each.text for each in page.select(selector)]
        return texts

    def add(self, quantity, variant="Black", status=200):
        return self.page(f"/product/{ITEM.id}", {"variant": variant, "quantity": quantity}, status)

    @property
    def state(self):
        return self.site._state()


@pytest.fixture
def shop():
    return Visitor(Shop(GOODS, OFFICES, ORDERS, coupons={"TEN": 10}))


@pytest.fixture
def search():
    return Visitor(SearchSite(ARTICLES, FIRMS))


def test_search_pages_through_the_results_in_rank_and_marks_advertisements(search):
    topic = [it for it in ARTICLES if "standing-desks" in it.url]
    shown = search.listed("/search", ".result cite", q="Standing DESK")
    ads = [it.url for it in topic if it.sponsored]
    assert [url for url in shown if url not in ads] == [it.url for it in topic if not it.sponsored]
    assert search.listed("/search", ".result .tag + cite", q="standing desks") == ads
    assert search.listed("/search", ".result", q="zebra") == search.listed("/search", ".result", q="") == []


def test_results_lead_to_pages_that_are_served():
    site, article = SearchSite(ARTICLES), ARTICLES[0]
    client = Client(Articles(ARTICLES).application(article.host))
    assert {it.host for it in ARTICLES} < set(site.hosts)
    assert BeautifulSoup(client.get(article.url).text, "lxml").h1.text == article.title
    assert [client.get(path).status_code for path in ("/", "/nothing")] == [200, 404]


def test_directory_filters_and_sorts(search):
    wanted = [it for it in FIRMS if it.town == "Reno" and "Saturday" in it.days and it.rating >= 3]
    shown = search.listed("/directory", ".stack h2", town="Reno", day="Saturday", rating="3", sort="rating")
    assert len(wanted) > 8
    assert shown == [it.name for it in sorted(wanted, key=lambda it: (-it.rating, it.id))]


def test_an_enquiry_arrives_only_when_it_is_valid(search):
    path, sent = f"/business/{FIRMS[0].id}/contact", {"name": "Sam", "email": "s@a.example", "message": "Hello"}
    for fault in ({"name": " "}, {"email": "sam"}, {"phone": "12"}, {"message": "x" * 2001}):
        assert len(search.page(path, sent | fault, 422).select("[aria-invalid=true]")) == 1
    search.open(path, sent)
    assert search.state == {"enquiries": [{"business": FIRMS[0].id, "phone": "", **sent}], "reviews": [], "edits": []}


def test_products_are_filtered_sorted_and_paged(shop):
    wanted = [it for it in GOODS if it.brand in ("Arlo", "Vanta") and it.rating >= 3 and it.price <= 15050]
    shown = shop.listed("/search", ".grid a", brand=["Arlo", "Vanta"], rating="3", max="150.50", sort="cheap")
    assert len(wanted) > 12
    assert shown == [it.name for it in sorted(wanted, key=lambda it: it.price)]


@pytest.mark.parametrize(("asked", "shown"), [("0", "1"), ("-1", "1"), ("²", "1"), ("2", "2"), ("99", "3")])
def test_a_page_out_of_range_gives_the_nearest(shop, asked, shown):
    assert shop.page("/category/headsets", page=asked).select_one("[aria-current]").text == shown


def test_the_cart_keeps_within_the_stock(shop):
    for quantity, variant in (("0", "Black"), ("1.5", "Black"), ("1", "White"), ("1", "Pink"), ("999", "Black")):
        assert shop.add(quantity, variant, 422).select("[role=alert]")
    shop.add(str(ITEM.stock["Black"]))
    shop.add("1", status=422)
    shop.open("/cart", {"product": ITEM.id, "variant": "Black", "quantity": "2"})
    assert [line["quantity"] for line in shop.state["cart"]] == [2]
    shop.open("/cart", {"product": ITEM.id, "variant": "Black", "remove": ""})
    assert shop.state == shop.site.initial


def test_an_order_is_placed_once_with_its_coupon_and_has_an_invoice(shop):
    shop.add("3")
    shop.open("/cart/coupon", {"code": "FREE"}, 422)
    shop.open("/cart/coupon", {"code": " ten"})
    for fault in ({"terms": ""}, {"address": "9"}, {"delivery": "Drone"}):
        shop.open("/checkout", CHECKOUT | fault, 422)
    shop.open("/checkout", CHECKOUT | {"reference": "(é世"})
    shop.open("/checkout", CHECKOUT)
    [order] = shop.state["placed"]
    assert order["total"] == 3 * ITEM.price - 3 * ITEM.price // 10 + 1495
    assert order["address"]["label"] == OFFICES[1].label
    pdf = pypdfium2.PdfDocument(shop.open(f"/account/orders/{order['number']}/invoice").data)
    text = pdf[0].get_textpage().get_text_range()
    assert all(part in text for part in (ITEM.name, dollars(order["total"]), "(é?"))


def test_only_an_order_in_process_can_be_cancelled(shop):
    reason = {"reason": "No longer needed"}
    shop.open(f"/account/orders/{ORDERS[0].number}/cancel", reason, 409)
    shop.open(path := f"/account/orders/{ORDERS[-1].number}/cancel", {}, 422)
    assert shop.state == shop.site.initial
    shop.open(path, reason)
    assert shop.state["orders"][ORDERS[-1].number]["status"] == "Cancelled"
    shop.open(f"/account/orders/{ORDERS[-1].number}/invoice", status=404)


def test_the_address_book(shop):
    shop.open("/account/addresses/new", ADDRESS | {"zip": "1234"}, 422)
    shop.open("/account/addresses/new", ADDRESS)
    shop.open("/account/addresses/1/delete", {}, 409)
    shop.open("/account/addresses/5/default", {})
    shop.open("/account/addresses/1/delete", {})
    assert shop.state["addresses"] == [*shop.site.initial["addresses"][1:], ADDRESS | {"default": True}]
    assert shop.state["orders"] == shop.site.initial["orders"]


def test_a_login_guards_the_account():
    shop = Visitor(Shop(GOODS, OFFICES, ORDERS, login=("sam@northgate.example", "right")))
    assert shop.page("/account/addresses/new", ADDRESS).h1.text == "Sign in"
    shop.open("/sign-in", {"email": "sam@northgate.example", "password": "wrong"}, 422)
    assert shop.page("/sign-in", {"email": "Sam@northgate.example", "password": "right"}).h1.text == "Your orders"
    shop.open("/sign-out", {})
    assert shop.page("/account/orders").h1.text == "Sign in"
    assert shop.state == shop.site.initial


def test_a_cookie_remembers_the_consent(shop):
    assert shop.page("/").select(".banner")
    shop.open("/cookies", {}, 204)
    assert not shop.page("/").select(".banner")


def test_visitors_text_is_escaped(shop, search):
    shop.add("1")
    pages = [
        search.page("/search", q=HOSTILE),
        search.page("/"),
        search.page("/directory", name=HOSTILE, town=HOSTILE),
        search.page(f"/business/{FIRMS[0].id}/review", {"name": HOSTILE, "stars": "4", "text": HOSTILE}),
        search.page(f"/business/{FIRMS[0].id}/contact", {"name": HOSTILE, "message": "</textarea>" + HOSTILE}, 422),
        shop.page("/search", q=HOSTILE, max=HOSTILE),
        shop.page("/account/addresses/2", ADDRESS | {"label": HOSTILE, "street": HOSTILE}),
        shop.page("/checkout"),
        shop.page("/checkout", CHECKOUT | {"reference": HOSTILE}),
    ]
    assert all(HOSTILE in page.text and not page.find("script") for page in pages)


KEYS = [ITEM.id, "headsets", "1", "2", "new", ORDERS[0].number, ORDERS[-1].number, FIRMS[0].id]
KEYS += ["0", "general", "EX-7", "na-1", "inn"]
KINDS = ["contact", "review", "edit"]


def test_every_control_has_a_name(shop, search):
    shop.add("1")
    for visitor in (shop, search):
        rules = [rule.rule for rule in visitor.site.app.url_map.iter_rules()]
        paths = {rule.replace("<key>", key).replace("<kind>", kind) for rule in rules for key in KEYS for kind in KINDS}
        for response in map(visitor.client.get, sorted(paths)):
            assert response.status_code < 500
            page = BeautifulSoup(response.data if response.mimetype == "text/html" else "", "lxml")
            for it in page.select("a, button, select, textarea, input:not([type=hidden])"):
                label = it.find_parent("label") or page.find("label", {"for": it.get("id", "")})
                assert it.get("aria-label") or label or (it.name in ("a", "button") and it.text.strip()), it


@pytest.mark.fault("answer-in-reach")
def test_a_site_has_no_address_but_those_that_its_pages_lead_to():
    """So there is no hidden interface by which to read or set its state."""
    for site in (Shop(GOODS, OFFICES, ORDERS), SearchSite(ARTICLES, FIRMS), chat(), expenses(), travel()):
        pages = "".join(file.read_text() for file in Path(site.app.root_path, "templates").iterdir())
        words = {word for rule in site.app.url_map.iter_rules() for word in re.findall(r"/([a-z-]+)", rule.rule)}
        assert [word for word in words if not re.search(f"[/'\"]{word}\\b", pages)] == []


@pytest.mark.parametrize(
    ("limit", "path", "form"),
    [
        ("shop.account.MAX_ADDRESSES", "/account/addresses/new", ADDRESS),
        ("shop.buying.MAX_ORDERS", "/checkout", CHECKOUT),
        ("search.directory.MAX_RECEIVED", f"/business/{FIRMS[0].id}/review", {"name": "A", "stars": "4", "text": "B"}),
    ],
)
def test_a_site_keeps_only_so_much(shop, search, monkeypatch, limit, path, form):
    monkeypatch.setattr(f"deskgym.services.{limit}", 0)
    shop.add("1")
    (shop if limit.startswith("shop") else search).open(path, form, 429)


def routes():
    sites = [Shop(GOODS, OFFICES, ORDERS), Shop(GOODS, login=("a@b.example", "c")), SearchSite(ARTICLES, FIRMS)]
    sites += [chat(), expenses(), travel()]
    Visitor(sites[-2]).open("/new", HEAD)
    apps = [*(site.app for site in sites), Articles(ARTICLES).application(ARTICLES[0].host)]
    return [pytest.param(app, rule.rule, id=rule.rule) for app in apps for rule in app.url_map.iter_rules()]


VALID = ADDRESS | CHECKOUT | {"variant": "Black", "quantity": "1", "product": ITEM.id, "reason": "No longer needed"}
VALID |= HEAD | LINE | SEAT | {"text": "Hello", "nights": "2"}
NAMES = [*VALID, "q", "page", "sort", "max", "rating", "brand", "find", "status", "code", "remove", "email", "stars"]
TEXT = st.text(max_size=12) | st.sampled_from(["", "-1", "9" * 5000, "nan", "1e999", "\0", "\r\n", "٣", "..", HOSTILE])
FIELDS = st.dictionaries(st.sampled_from(NAMES), TEXT, max_size=5)
RAW = st.binary(max_size=12).map(lambda data: data.decode("latin-1"))
HEADERS = st.dictionaries(
    st.sampled_from(["QUERY_STRING", "HTTP_COOKIE", "CONTENT_TYPE", "CONTENT_LENGTH", "PATH_INFO", "HTTP_RANGE"]),
    RAW | RAW.map("session={}".format) | st.sampled_from(["q=\xff", "multipart/form-data; boundary=x", "//cart"]),
    max_size=2,
)


@pytest.mark.parametrize(("app", "rule"), routes())
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.data(), st.sampled_from(["GET", "POST", "POST", "HEAD", "PUT"]), FIELDS, FIELDS, HEADERS)
def test_no_request_makes_a_site_fail(app, rule, data, method, query, form, headers):
    path = re.sub("<.*?>", lambda _: data.draw(st.sampled_from(KEYS + KINDS) | TEXT), rule)
    environ = EnvironBuilder(method=method, query_string=query, data=VALID | form).get_environ()
    environ |= {"PATH_INFO": path.encode().decode("latin-1"), **headers}
    _, status, _ = run_wsgi_app(app, environ, buffered=True)
    assert int(status[:3]) < 500
