"""A tool returns a rejection as one everyday sentence, and nothing marks the call as failed."""

import pytest

from tests.support.judging import faults, judged, tool

PROPERTIES = {
    "title": "string",
    "owner_email": "string",
    "shelf_name": "string",
    "time_max": {"type": "string", "description": "Last day of the loan."},
}
LEND = tool("create_loan", **PROPERTIES)
SENT = {"title": "Dune", "shelf_name": "Attic"}


@pytest.mark.parametrize(
    ("answer", "blamed"),
    [
        ("Owner email not provided.", [("owner_email", "required")]),
        ("The owner email is required", [("owner_email", "required")]),
        ("Please specify the last day.", [("time_max", "required")]),
        ("No owner email was given.", [("owner_email", "required")]),
        ("Title or owner email not supplied.", [("owner_email", "required")]),
        ("Please provide all required fields: title, owner_email.", [("owner_email", "required")]),
        ("No loan details given. Try again.", [("", "required")]),
        ("Colour not valid. Please choose from: red, blue.", [("", "semantic")]),
        ("Missing loan details.", [("", "required")]),
        ("Shelf not valid. Choose from: 'Hall', 'Study'.", [("shelf_name", "semantic")]),
        ("Shelf name must be one of Hall, Study", [("shelf_name", "semantic")]),
    ],
)
def test_the_sentence_makes_the_call_invalid_and_blames_what_it_names(answer, blamed):
    call = judged(LEND, SENT, answer)
    assert (call.outcome, call.accepted, faults(call)) == ("invalid", False, blamed)


def test_the_same_sentence_blames_the_same_parameter_in_a_marked_failure():
    assert faults(judged(LEND, SENT, "Owner email not provided.", failed=True)) == [("owner_email", "required")]


def test_without_a_schema_it_blames_what_was_sent():
    assert faults(judged("create_loan", SENT, "Shelf is not valid.")) == [("shelf_name", "semantic")]


@pytest.mark.parametrize(
    "answer",
    [
        "Title not provided.",  # it was, so this is said of something else
        "A deposit is required.",
        "Loan saved, owner email not provided.",
        "Loan saved, some fields missing.",
        "The hall is closed or the shelf is invalid.",
        "The card is not valid.",
        "Books must be between 100 and 900 pages.",
        "Title must be returned within a month.",
        "Missing since May.",
        "Lent. Owner email not provided.",
        "Owner email not provided, so the receipt goes by post.",
        "Shelf not valid.\nThat was the last line of the log.",
    ],
)
def test_a_sentence_about_something_else_is_an_answer(answer):
    assert judged(LEND, SENT, answer).outcome == "ok"


def test_a_tool_that_judges_its_input_may_answer_that_it_is_not_valid():
    assert judged(tool("validate_shelf", **PROPERTIES), SENT, "Shelf not valid.").outcome == "ok"


def test_a_look_up_may_answer_that_there_are_no_details():
    assert judged(tool("get_loan", **PROPERTIES), SENT, "No further details given.").outcome == "ok"
