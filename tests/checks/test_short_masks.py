"""Two short secrets may share a mask, so equal short masks are no evidence of equal values."""

import pytest

from tests.support.judging import called, played, tool
from tests.support.transcripts import Called, checked
from toolwatch.core.model import Message

SHORT, LONG = "[masked ####]", "[masked 1a2b3c4d]"


@pytest.mark.parametrize(("pin", "ending"), [(SHORT, "gave_up"), (f"pin {SHORT}", "gave_up"), (LONG, "looped")])
def test_tries_with_short_masks_are_no_loop(pin, ending):
    unlock = tool("unlock", required=["door"], door="string", pin="string")
    tries = [called(unlock, {"pin": pin}, "Error: 'door' is a required property") for _ in range(3)]
    assert played("Open it.", *tries, Message("assistant", "Sorry."))[0].recovery == ending


@pytest.mark.parametrize(("first", "second", "is_retry"), [(SHORT, SHORT, False), (LONG, LONG, True)])
def test_only_equal_long_masks_carry_a_value_to_another_tool(first, second, is_retry):
    missed = called("get_voucher", {"code": first}, {"success": False, "error": "not found"})
    found = called("fetch_voucher", {"code": second}, {"worth": 5})
    assert (played("What is it worth?", missed, found)[0].replaced_by is not None) == is_retry


@pytest.mark.parametrize(("said", "flagged"), [("for 1h30", ["duration_minutes"]), ("for me", [])])
@pytest.mark.parametrize("mask", ["[masked #### #### #### #### 30]", "[masked #### 2d]"])
def test_the_digits_of_a_mask_are_no_numbers_of_the_users(mask, said, flagged):
    booking = Called("book", {"duration_minutes": 30})
    assert checked(f"U: Book {mask} {said}", booking).calls[0].suspect_parameters == flagged
