import pytest

from rai_tracker.tracking.descriptions import MOST_BYTES, rewritten

OURS = rewritten("", "Winner: kmeans", is_new=True)
NEXT = rewritten("", "Winner: rules", is_new=True)


def renewed(current):
    return rewritten(current, "Winner: rules", is_new=False)


@pytest.mark.parametrize(("before", "after"), [("", ""), ("Jo's 備考\n\n", ""), ("", "\nAsk Jo."), ("a", "b")])
def test_ours_is_renewed_between_a_persons_words(before, after):
    assert renewed(before + OURS + after) == before + NEXT + after


def test_a_description_that_a_person_replaced_is_left_alone_until_it_is_cleared():
    assert renewed("Approved by Jo.") == "Approved by Jo."
    assert renewed(" ") == NEXT + "\n\n "


def test_an_edit_within_ours_stays_below_the_new_text():
    edited = OURS.replace("kmeans", "kmeans, which Jo dislikes")
    assert rewritten(edited, "Winner: kmeans", is_new=False) == edited
    assert renewed(edited) == f"{NEXT}\n\n{edited}" == renewed(renewed(edited))
    assert rewritten(renewed(edited), "Winner: kmeans", is_new=False) == f"{OURS}\n\n{edited}"


def test_ours_joins_a_description_that_was_there_first():
    assert rewritten("The churn project.", "Winner: rules", is_new=True) == f"{NEXT}\n\nThe churn project."


def test_nothing_is_written_that_a_server_would_cut():
    long = OURS + "é" * (MOST_BYTES // 2)
    assert renewed(long) == long
