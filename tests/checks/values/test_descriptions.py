import pytest

from tests.support.conversations import values


@pytest.mark.parametrize(
    ("said", "description", "sent", "reason"),
    [
        ("Set it to 5%.", "As a decimal.", 5, "The user said “5%”, which is 0.05 as a fraction, but the value is 5."),
        ("Use 47 µF.", "In farads.", 47, "The user said “47 µF”, which is 4.7e-05 farads, but the value is 47."),
        ("I am 5ft 10in.", "In inches.", 66, "The user said “5ft 10in”, which is 70 inches, but the value is 66."),
        (
            "Look in Tulsa.",
            "In the format 'City, State'.",
            "Tulsa",
            "The description asks for the form “City, State”, but the value is “Tulsa”.",
        ),
        ("Look it up.", "The team.", "<TEAM_NAME>", "“<TEAM_NAME>” is a placeholder, and nobody gave it."),
    ],
)
def test_the_reason_says_what_the_description_asked_for(said, description, sent, reason):
    (value,) = values(said, {"setting": sent}, schema={"setting": {"description": description}})
    assert (value.reason, value.changed_by) == (reason, "model")


def test_a_placeholder_may_come_from_a_message_that_was_not_recorded():
    (value,) = values("Look it up.", {"user_id": "user123"}, whole=False)
    assert value.verdict == "unchecked"
