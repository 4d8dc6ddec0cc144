from facefold.people.mentions import likely_names


def suggested(*photos, named=None, keywords=()):
    """Each photo is its persons and its names, as in "12:AB"."""
    parts = [photo.split(":") for photo in photos]
    mentions = [(n, c, c not in keywords) for n, (_, names) in enumerate(parts) for c in names]
    shown = [(n, int(c) or None) for n, (persons, _) in enumerate(parts) for c in persons]
    return {fit.person: fit.name for fit in likely_names(mentions, shown, named or {})}


def test_a_baby_that_is_never_alone_gets_the_name_that_is_left():
    assert suggested("1:M", "1:M", "12:MB", "12:MB", "12:MB") == {1: "M", 2: "B"}
    assert suggested("12:MB", "12:MB", named={1: "M"}) == {2: "B"}


def test_two_who_are_always_together_stay_open():
    assert suggested("12:AB", "12:AB", "12:AB") == {}


def test_someone_untagged_does_not_take_a_companions_name():
    assert suggested("1:A", "1:A", "12:A", "12:A") == {1: "A"}


def test_each_age_of_a_child_gets_its_name_even_if_one_has_it_already():
    photos = ["1:A"] * 9 + ["2:A"] * 2 + ["3:A"] * 2
    assert suggested(*photos) == dict.fromkeys((1, 2, 3), "A")
    assert suggested(*photos, named={1: "A"}) == {2: "A", 3: "A"}


def test_one_photo_or_a_few_among_many_are_not_enough():
    assert suggested("1:A") == suggested("1:A", "1:A", "1:B", "1:C", "1:D") == {}


def test_a_bare_keyword_has_to_go_with_one_person_only():
    photos = ["1:AH"] * 3 + ["2:H"] * 3 + ["0:H"]
    assert suggested(*photos, keywords="AH") == {1: "A"}
