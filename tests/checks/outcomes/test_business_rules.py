import pytest

from tests.support.judging import called, faults, judged, played, tool
from toolwatch.core.model import Message

TRANSFER = {"account_id": "AC-771", "payee": "Ada Byron", "amount": 950.0, "source": "voucher_17"}
VISIT = {"patient_id": "P-5", "slot": "2030-05-06T09:00", "doctor": "Okafor", "drugs": [{"sku": "RX-9", "dose": 40}]}
DEPLOY = {"cluster": "prod-eu", "replicas": 40, "imageTag": "v2.1"}


@pytest.mark.parametrize(
    ("arguments", "answer", "parameter"),
    [
        (TRANSFER, "Error: Insufficient funds", "amount"),
        (TRANSFER, {"error": "insufficient_funds"}, "amount"),
        (TRANSFER, "InsufficientFundsError: 12.50 left", "amount"),
        (TRANSFER, "Error: the amount does not add up, the bill is 900", "amount"),
        (TRANSFER, "Error: 950.00 is over the daily limit", "amount"),
        (TRANSFER, "Error: a voucher cannot be used to pay into an account", "source"),
        (TRANSFER, "Error: Account AC-771 is frozen", "account_id"),
        (TRANSFER, "Error: closed accounts are not allowed to be charged", "account_id"),
        (TRANSFER, "Error executing tool do_account_work: Ada Byron has already been paid", "payee"),
        (TRANSFER, "Error: only verified payees can receive money", "payee"),
        (TRANSFER, "Error: too many standing orders", ""),
        (TRANSFER, "Error: the cancellation window has passed", ""),
        (VISIT, {"success": False, "error": "That slot is no longer free"}, "slot"),
        (VISIT, "ValueError: Dr Okafor is not available on that day", "doctor"),
        (VISIT, "Error: not enough stock of drug RX-9", "drugs[].sku"),
        (VISIT, "Error: the number of drugs does not match the prescription", "drugs"),
        (VISIT, {"status": 409, "message": "This overlaps another visit"}, ""),
        (DEPLOY, "Error: cannot scale a paused cluster", "cluster"),
        (DEPLOY, "Error: image tag is already deployed", "imageTag"),
        (TRANSFER, "Error: the payee has not been verified yet", "payee"),
        (TRANSFER, "Error: amounts over 500 need a manager's approval", "amount"),
        (TRANSFER, "Error: that voucher belongs to another customer", "source"),
        (TRANSFER, "Error: the account is being migrated", "account_id"),
        (VISIT, "Error: a referral is required before this visit", ""),
        (VISIT, "Error: no refills remaining for RX-9", "drugs[].sku"),
        (VISIT, "Error: Dr Okafor is not accepting bookings", "doctor"),
        (VISIT, "Error: the slot is outside the clinic's rota", "slot"),
        (VISIT, "Error: the patient has opted out of reminders", "patient_id"),
        (DEPLOY, "Error: prod-eu refused it: spec.imageTag: field is immutable", "imageTag"),
        (DEPLOY, "Error: this would leave no leader", ""),
        (DEPLOY, "Error: 422 No changes since the last release", ""),
        (DEPLOY, "Error: the maximum number of replicas is 12", "replicas"),
        (DEPLOY, "Error: the cluster is not empty", "cluster"),
        (None, "Error: a shipped order cannot be changed", ""),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_broken_rule_is_invalid_on_the_parameter_that_it_concerns(arguments, answer, parameter):
    call = judged("do_account_work", arguments, answer)
    assert (call.outcome, call.failure, faults(call)) == ("invalid", None, [(parameter, "semantic")])


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ("Error: account not found", "not_found"),
        ("Error: No se encontró la cuenta", "not_found"),
        ("Error: too many requests", "rate_limit"),
        ("Error: quota exceeded", "rate_limit"),
        ("Error: you are not allowed to use this account", "permission"),
        ("Error: deadline exceeded", "timeout"),
        ("Error: you must be logged in", "other"),
        ("Error: insufficient privileges", "other"),
        ("Error: the account service is unavailable", "other"),
        ("Error: the bank cannot be reached", "other"),
        ("Error: the transfer cannot be made right now", "other"),
        ("Error: cannot do that. Please try again later.", "other"),
        ("Error: Max retries exceeded", "other"),
        ("Error: too many open files", "other"),
        ("FATAL: sorry, too many clients already", "other"),
        ("Error: INSUFFICIENT_ACCESS on this object", "other"),
        ("Error: only tellers can view this account", "other"),
        ("Error: gave up, no attempts left", "other"),
        ("Error: the account file is corrupted", "other"),
        ("Error: the account is being reindexed, retry shortly", "other"),
        ("Error: the account store is not accepting connections", "other"),
        ("Error: no credits remaining on this API plan", "other"),
        ("Error: not enough memory", "other"),
        ("Error: database is locked", "other"),
        ("Error: BANK_URL must be set", "other"),
        ("Error: the account was not updated", "other"),
        ("Error: the account could not be loaded", "other"),
        ("Error: string indices must be integers, not 'str'", "other"),
        ("ValueError: not enough values to unpack (expected 2, got 1)", "other"),
        ('Error: can only concatenate str (not "int") to str', "other"),
        ("Error: maximum recursion depth exceeded", "other"),
        ("Error: Cannot read properties of null (reading 'id')", "other"),
        ("IntegrityError: duplicate key value violates unique constraint", "other"),
        ("Error: something went wrong", "other"),
    ],
)
def test_other_failures_stay_errors(answer, kind):
    call = judged("send_money", TRANSFER, answer)
    assert (call.outcome, call.failure) == ("error", kind)


def test_a_broken_rule_is_followed_to_a_fix_or_a_loop():
    pay = tool("pay", amount="number")

    def paid(amount, answer="Error: that does not cover the bill"):
        return called(pay, {"amount": amount}, answer)

    assert played("Pay it.", paid(5), paid(9, "Paid."))[0].recovery == "fixed"
    assert played("Pay it.", paid(5), paid(5), paid(5), Message("assistant", "Sorry."))[0].recovery == "looped"
