from datetime import date
from random import Random

import pytest
from kit import tool

from toolkit import Suite
from toolkit.drafting.answers import PLAIN, Answer
from toolkit.drafting.brief import Brief
from toolkit.drafting.check import ADDS, JARGON, NO_REQUEST, OMITS, REVERSED, Reading
from toolkit.drafting.speech import Speaker, today_in

CABINS = {"enum": ["economy", "premium_economy", "first"]}
[FLY] = Suite([tool("book_flight", origin="string", destination="string", day="string", at="string", seats="integer", cabin=CABINS, direct_only="boolean", email="string")]).tools  # fmt: skip


def reading(arguments, message, today=date(2027, 3, 1)):
    return Reading(Brief(Answer(PLAIN, FLY, arguments), Speaker(today, {"LIS": "Lisbon"}, Random(0))), message, "")


@pytest.mark.parametrize(
    ("arguments", "message", "fault"),
    [
        ({"destination": "LIS", "seats": 2}, "Book two seats to Lisbon.", ""),
        ({"destination": "LIS"}, "Book a flight from Lisbon.", REVERSED),
        ({"destination": "LIS"}, "Book a flight to Lisbon from Porto.", ADDS),
        ({"destination": "LIS"}, "Book a flight to Lisbon tomorrow.", ADDS),
        ({"destination": "LIS"}, "Book a flight to Lisbon for three.", ADDS),
        ({"destination": "LIS"}, "Book a first class flight to Lisbon.", ADDS),
        ({"destination": "LIS"}, "Book a flight to Lisbon, direct only.", ADDS),
        ({"destination": "LIS"}, "Book a flight to Lisbon on [date].", ADDS),
        ({"destination": "LIS"}, "Sure! I have booked your flight to Lisbon.", NO_REQUEST),
        ({"destination": "LIS"}, "Don't book a flight to Lisbon.", NO_REQUEST),
        ({"destination": "LIS"}, "Lisbon is lovely.", NO_REQUEST),
        ({"destination": "LIS"}, "Please run book_flight for Lisbon.", JARGON),
        ({"destination": "LIS"}, "", NO_REQUEST),
        ({"origin": "north", "destination": "south"}, "Book a north/south flight.", ""),
        ({"seats": 2}, "Book 12 seats.", OMITS),
        ({"seats": 2}, "Book 2.5 seats.", OMITS),
        ({"seats": 1200}, "Book 1,200 seats.", ""),
        ({"day": "2027-06-09"}, "Book a flight on June 9th.", ""),
        ({"day": "2027-06-09"}, "Book a flight on the 9th of June, 2027.", ""),
        ({"day": "2027-06-09"}, "Book a flight on June 9, 2022.", ADDS),
        ({"day": "2027-06-09"}, "Book a flight on June 19.", OMITS),
        ({"day": "2028-06-09"}, "Book a flight on June 9.", OMITS),
        ({"day": "2027-03-02"}, "Book a flight tomorrow.", ""),
        ({"at": "14:30"}, "Book a flight at 2:30 p.m.", ""),
        ({"at": "14:30"}, "Book a flight at 2:30.", OMITS),
        ({"at": "2027-06-09T09:00:00Z"}, "Book a flight at 9 am UTC on 9 June.", ""),
        ({"at": "2027-06-09T09:00:00Z"}, "Book a flight on 9 June at 9 am.", OMITS),
        ({"cabin": "premium_economy"}, "Book a premium economy flight.", ""),
        ({"cabin": "economy"}, "Book a premium economy flight.", ADDS),
        ({"email": "al@b.io"}, "Book a flight for al@b.io.", ""),
        ({"email": "al@b.io"}, "Book a flight for sal@b.io.", OMITS),
        ({"direct_only": True}, "Book a flight, direct only.", ""),
        ({"direct_only": False}, "Book a flight, not direct only.", ""),
        ({"direct_only": False}, "Book a flight.", OMITS),
    ],
)
def test_a_message_is_held_to_its_details(arguments, message, fault):
    read = reading(arguments, message)
    assert (read.fault, read.questions) == (fault, [])


def test_a_date_needs_its_year_where_the_model_is_not_told_the_day():
    assert reading({"day": "2027-06-09"}, "Book a flight on June 9.", today=None).fault == OMITS
    assert today_in("You book flights. Today is Monday, 1 March 2027. Be brief.") == date(2027, 3, 1)
    assert today_in("Founded in 1999. Fly today.") is None


@pytest.mark.parametrize("arguments", [{"cabin": "first"}, {"direct_only": True}])
def test_a_choice_in_other_words_stands_only_if_it_is_read_so_in_both_orders(arguments):
    one, other, silent = reading(arguments, "Book the best flight that there is.").questions
    assert one.right != other.right and f"{silent.right}. it does not say" in silent.text and "best" not in silent.text
    assert one.is_passed_by(f"{one.right}. That one") and not other.is_passed_by(one.right)
