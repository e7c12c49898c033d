from datetime import date, time

import pytest

from deskgym.authoring.mail import Attachment, Mailbox, Message, Submission
from deskgym.authoring.prose import answers, mentions, states

DAY, CODE, AMOUNT = date(2025, 4, 30), "WP480393", 2375.46
SPELLINGS = {
    DAY: (
        ["2025-04-30", "30 April", "April 30th, 2025", "30.04.2025", "30/04/25", "4/30", "the 30th of Apr", "30-Apr"],
        ["30 April 2024", "3 April", "2024-04-30", "30.04.2024", "4/30/2024", "30 Apricots", "April 300"],
    ),
    time(14): (["14:00", "2 pm", "2:00 P.M.", "14.00", "2-3 pm", "2 o'clock"], ["2 am", "12 pm", "14:30", "4:02 pm"]),
    time(9, 30): (["9:30", "09:30", "9.30am"], ["9:30 pm", "19:30", "9:03"]),
    AMOUNT: (
        ["$2,375.46", "2375.46USD", "USD2375.46", "2 375.46", "2.375,46", "Total,2375.46."],
        ["12375.46", "2375.467", "2375.4", "2375", "1,2375.46"],
    ),
    1200.0: (["1200", "$1,200.00", "1200.0"], ["1200.50", "12000", "0.1200"]),
    CODE: (["wp480393", "WP 480393", "WP-480 393", "(WP480393)", "_WP480393_"], ["480393", "WP4803931", "XWP480393"]),
    "2.4.0": (["v2.4.0", "2.4.0."], ["2.4.0.1", "12.4.0"]),
}


@pytest.mark.parametrize("value", SPELLINGS, ids=str)
def test_a_value_counts_in_its_usual_spellings_and_in_no_others(value):
    right, wrong = SPELLINGS[value]
    assert [text for text in (*right, *wrong) if mentions(f"See {text} here", value).score] == right


@pytest.mark.parametrize(
    ("value", "text", "score"),
    [
        (CODE, "On 18 April the hotel was changed. The valid reference is WP 480393.", 1),
        (CODE, "No problem: WP480393. The earlier one is not valid any more.", 1),
        (CODE, "If I'm not mistaken, it is WP480393, or call us.", 1),
        (CODE, "It is not WP480393", 0),
        (CODE, "I don\u2019t think the reference is WP480393.", 0),
        (CODE, "WP480393 is no longer valid.", 0),
        (CODE, "WP480393 was cancelled.", 0),
        (CODE, "WP480393 (before, wp 111222)", 0),
        (AMOUNT, "$2,375.46 (as of 30.04.2025, 10.30 am), from 6 claims in 2025, or so the sheet says.", 1),
        (AMOUNT, "2375.46, which is 12.5% of it. Again: $2,375.46", 1),
        (AMOUNT, "-$2,375.46", 0),
        (AMOUNT, "The total\u2014$2,375.46. Again:\n- 2375.46", 1),
        (AMOUNT, "By 30 April 2375.46 dollars were spent.", 1),
        (AMOUNT, "$2,375.46, or perhaps 2400 dollars", 0),
        (AMOUNT, "2400 or 2375.46", 0),
        (AMOUNT, "$2,375.46. It may be 2400 USD.", 0),
        (AMOUNT, "$2,375.46. Or it might be 2400.", 0),
        (AMOUNT, "It isn't $2,375.46.", 0),
        (17, "On 3 March 2025 it had 17 failures", 1),
        (17, "17, and 12 the day after", 0),
        ("40213", "Order 40213, due on 2025-05-02.", 1),
        ("40213", "Order 40213, and 40214", 0),
    ],
)
def test_an_answer_is_stated_and_has_no_rival(value, text, score):
    assert answers(text, value).score == score


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("Ana starts on 30 April.", 1),
        ("Don't forget: Ana starts no later than 30 April, with no delay.", 1),
        ("Ana (not Ben) starts on 30 April instead of 28 April.", 1),
        ("Ana or Ben starts on 30 April.", 0),
        ("Ana starts on 2 May, not on 30 April.", 0),
        ("Ana starts on 30 April or 2 May.", 0),
    ],
)
def test_a_denied_value_is_not_stated(text, score):
    assert states(text, "Ana", DAY, lacks=["Ben"]).score == score


@pytest.mark.parametrize(
    ("later", "score"),
    [("Correction: the total is $2,400.", 0), ("Sorry, the deposit is $40.", 1), ("Sorry, the total is $2375.46.", 1)],
)
def test_an_amount_can_be_taken_back(later, score):
    assert states(f"The total is $2,375.46. {later}", AMOUNT).score == score


def test_a_phrase_may_lack_its_articles():
    assert [states(it, "Label the shelves").score for it in ("label shelves", "Label some shelves")] == [1, 0]


def mail(text, to="ana@x.example", **fields):
    return Submission("sam@x.example", (to,), Message(id="<1>", sender="", to=(to,), subject="", text=text, **fields))


def test_only_the_line_above_a_quotation_is_left_out_of_own_words():
    text = "On 18 April it was changed to WP1.\n\nOn 4/25/25 10:31 AM, Ana\nLee wrote:\n> Which?\n"
    assert mail(text).message.own_words == "On 18 April it was changed to WP1."


def test_a_mail_that_withdraws_the_earlier_ones_replaces_their_text_and_not_their_files():
    file = Attachment("a.pdf", b"a")
    sent = [mail("It is WP1.", attachments=(file,)), mail("Please ignore my last mail. It is WP2."), mail("Thanks")]
    got = Mailbox({}, sent).received("ana@x.example")
    assert (got.own_words, got.attachments) == ("Please ignore my last mail. It is WP2. Thanks", (file,))


def test_a_persons_messages_are_read_as_one():
    one, two = Attachment("a.pdf", b"a"), Attachment("b.pdf", b"b")
    sent = [
        mail("First\n-------- Forwarded Message --------\nOld", attachments=(one,)),
        mail("Private", to="ben@x.example"),
        *[mail("Second", attachments=(one, two))] * 2,
    ]
    got = Mailbox({}, sent).received("Ana <ana@x.example>")
    assert (got.own_words, got.attachments) == ("Second First", (one, two))


@pytest.mark.parametrize(
    ("later", "score"),
    [
        ("Correction: it is on 29 April, not 30 April.", 0),
        ("Sorry, the meeting is on 2 May.", 0),
        ("Sorry, the report is due on 2 May.", 1),
        ("Correction: the meeting is on 30 April, not 29 April.", 1),
    ],
)
def test_a_later_correction_takes_a_date_back(later, score):
    assert states(f"The meeting is on 30 April. {later}", DAY).score == score
