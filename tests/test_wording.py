from rai_tracker.wording import with_short_names


def test_long_names_that_would_read_the_same_keep_what_differs():
    topics = ("our delivery times", "our prices", "the staff")
    names = [f"How satisfied are you with {topic}, on a scale from 1 to 10?" for topic in topics]
    names += ["age", "Which of our branches did you visit most often last year?"]
    assert with_short_names(" | ".join(names), names).split(" | ") == [
        *(f"...{topic}..." for topic in topics),
        "age",
        "Which of our branches did...n last year?",
    ]
