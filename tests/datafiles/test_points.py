import pytest

from facefold.datafiles import read_data
from facefold.datafiles.data import Points, Words
from facefold.errors import InputError

VALUES = [[1.5, -20], [1200.5, 3], [2, 4]]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("1.5 -20\n1200.5 3\n2 4\n", [1, 2, 3]),
        ("Heads\nw (mm);h (mm)\n1,5;\u221220\n1\xa0200,5;3\n2;4\n", [1, 2, 3]),
        ("w,h,name,class\n1.5,-20,Ann,0\n1200.5,3,Bo,1\n2,4,Cy,1\n", ["Ann", "Bo", "Cy"]),
        ("Ann,1.5,-20\nBo,1200.5,3\nCy,2,4\n", ["Ann", "Bo", "Cy"]),
        ("ID,w,h\n07,1.5,-20\n08,1200.5,3\n09,2,4\n", ["07", "08", "09"]),
        (",w,h\n0,1.5,-20\n1,1200.5,3\n2,2,4\n", ["0", "1", "2"]),
        ("#,w,h\n4,1.5,-20\n5,1200.5,3\n6,2,4\n", ["4", "5", "6"]),
        ("0,1\n1.5,-20.0\n1200.5,3.0\n2.0,4.0\n", [1, 2, 3]),
        (",0,1\n0,1.5,-20\n1,1200.5,3\n2,2,4\n", ["0", "1", "2"]),
        ('"w" "h"\n"1" 1.5 -20\n"2" 1200.5 3\n"3" 2 4\n', ["1", "2", "3"]),
    ],
)
def test_tables_of_points(read, content, names):
    points = read(content)
    assert (points.values.tolist(), points.names.tolist()) == (VALUES, names)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("w,h\n1.5,2\n3,\n4,5\n", r"line 3: column 2 \(h\) is empty"),
        ("w,h\n1.5,2 cm\n3,4 cm\n", "line 2: .* holds '2 cm'"),
        ("w,h\nmm,mm\n1.5,2\n3,4\n", "line 2 is neither a title nor like the rows below it"),
        ("n,w,h\n% a,,2\nb,3,4\n", "line 2 starts with % a"),
        ("n,w,h\na,1.5,2\nb,3,4\nTotal,4.5,6\n", "line 4: this looks like a row of totals"),
        ("1 1\n1 2\n2 1\n10 10\n10 11\n11 10\n", "line 1: these rows may be edges or points"),
    ],
)
def test_faulty_tables(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_whole_numbers_under_a_header_are_points(read):
    assert read("age,height\n30,170\n41,182\n30,165\n").columns == ("age", "height")
    assert isinstance(read("acid,lipid\n30,170\n41,182\n"), Points)
    assert isinstance(read("x,y\n1,2\n2,3\n3,1\n"), Points)


@pytest.mark.parametrize("name", ["# of cars", "% urban", "#1", "%"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("header", ["", "name,a,b\n"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_row_whose_name_starts_as_a_comment_does(read, name, separator, header, place):
    names = ["age", "income"]
    names.insert(place, name)
    content = (header + "".join(f"{n},1.5,2\n" for n in names)).replace(",", separator)
    line = place + 1 + bool(header)
    with pytest.raises(InputError, match=f"line {line} starts with {name}, .* `comments=False`"):
        read(content)
    assert read(content, comments=False).names.tolist() == names
    assert read(content, comments=True).names.tolist() == ["age", "income"]


def test_a_column_whose_name_starts_as_a_comment_does(read):
    assert read("% urban,# of cars\n1.5,2\n3,4\n").columns == ("% urban", "# of cars")


def test_words_that_start_as_comments_do(read):
    assert read("cat\n% urban\n# of cars\n").names.tolist() == ["cat", "% urban"]
    assert len(read("cat\n% urban\n# of cars\n", comments=False).names) == 3
    with pytest.raises(InputError, match="line 2 starts with % urban"):
        read("cat\n% urban\n", "w.csv")


def test_an_unknown_column(read):
    with pytest.raises(InputError, match="no column 'depth'; the columns are w, h"):
        read("w,h\n1.5,2\n3,4\n", columns=("w", "depth"))


@pytest.mark.parametrize(
    ("content", "name", "hints"),
    [
        ("cat\n\n# pets\nNew York \nnull\n", "w.txt", {}),
        ("Word\r\ncat\r\nNew York\r\nnull\r\n", "w.csv", {}),
        ('"cat"\n"New York"\n"null"\n', "w.csv", {}),
        ("n,term\n1,cat\n2,New York\n3,null\n", "w.csv", {"columns": ("term",)}),
        ('["cat", "New York", "null"]', "w.json", {}),
        ('{"words": ["cat", "New York", "null"], "more": 1}', "w.json", {}),
    ],
)
def test_word_lists(read, content, name, hints):
    words = read(content, name, **hints)
    assert isinstance(words, Words)
    assert words.names.tolist() == ["cat", "New York", "null"]


def test_entries_with_spaces_and_quotes(read):
    assert read("Ann Lee\nAnn Leo\n", "w.csv").names.tolist() == ["Ann Lee", "Ann Leo"]
    assert read('c#\n"hi\nthere\n').names.tolist() == ["c#", '"hi', "there"]


@pytest.mark.parametrize(
    ("content", "message"),
    [('["a",\n 3]', "entry 2 is 3"), ('["a",\n"b"', "not valid JSON"), ("[" * 10**5, "too deeply")],
    ids=["number", "cut", "deep"],
)
def test_faulty_json(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "w.json")


@pytest.mark.parametrize(("name", "count"), [("synthetic.txt", 3000), ("s1.data", 5000)])
def test_published_points_are_not_taken_for_edges(data, name, count):
    assert read_data(data / "graphs" / name).values.shape == (count, 2)
