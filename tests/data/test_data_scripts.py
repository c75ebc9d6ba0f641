import json
import re
import unicodedata
from collections import Counter

import openpyxl
import pytest

from antiphon.errors import ScriptError
from antiphon.synth.deck import deal
from antiphon.synth.readers import read_script
from antiphon.text.cleaning import cap, clean

TABLE = 'question,answer,topic\n"Hi, what is 3+4?",7,sums\nAnd 5+2?,7,sums\nआप कौन हैं?,मैं रोबोट हूँ।,\n'
YAML = """
topics:
  orders:
    ask: ["a {size} {drink}, please."]
    test: ["make me a {size} {drink}."]
    answer: One {size} {drink}.
    slots: {size: [small, large|big], drink: [tea, latte, mocha]}
pairs:
  wanting:
    sides:
      - {ask: ["I want {food}."], answer: "Here is your {food}."}
      - {ask: ["I don't want {food}."], answer: "No {food}, then."}
    slots: {food: [milk, soup]}
facts:
  pet:
    tell: {ask: ["my dog is called {name}."], answer: Nice name.}
    recall: {ask: ["what is my dog called?"], answer: "Your dog is {name}."}
    slots: {name: [Max, Bella]}
    between: 2
"""


@pytest.fixture
def script(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_script(tmp_path / name)

    return read


def test_rows_that_share_an_answer_are_one_question(script):
    sums, robot = script("a.csv", TABLE).questions
    assert [sums.worded(p, 0) for p in sums.phrasings] == ["Hi, what is 3+4?", "And 5+2?"]
    assert (sums.answer, sums.keywords, sums.topic, sums.language) == (
        "7",
        ("seven",),
        "sums",
        "en",
    )
    assert robot.language == "hi"


SEMICOLONS = TABLE.replace(",", ";").replace("Hi;", "Hi,")
BARE = SEMICOLONS.replace('"', "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", SEMICOLONS),
        ("a.csv", "\n".join('"' + row.replace(";", '";"') + '"' for row in BARE.split("\n"))),
        ("a.CSV", "\ufeff" + TABLE.replace("\n", "\r\n")),
        ("a.csv", TABLE.replace("question,answer", " Questions , ANSWER")),
        ("a.csv", "My quiz, second draft\n\n" + TABLE.replace("\n", "\n,,\n\n")),
        ("a.csv", TABLE.replace(" ", "\N{NO-BREAK SPACE}")),
        ("a.tsv", SEMICOLONS.replace(";", "\t")),
        ("a.txt", SEMICOLONS.replace(";", "\t")),
    ],
)
def test_a_table_as_people_save_it(script, name, content):
    assert script(name, content) == script("clean.csv", TABLE)


def test_a_workbook_with_numbers_typed_as_numbers(tmp_path, script):
    book = openpyxl.Workbook()
    book.active.append(["Notes come first"])
    sheet = book.create_sheet()
    for row in (["Quiz"], [], ["Question", "Answer", "Topic"], ["Hi, what is 3+4?", 7, "sums"]):
        sheet.append(row)
    sheet.append(["And 5+2?", None, "Sums"])
    sheet.merge_cells("B4:B5")
    sheet.append(["आप कौन हैं?", "मैं रोबोट हूँ।"])
    book.save(tmp_path / "a.xlsx")
    assert read_script(tmp_path / "a.xlsx") == script("clean.csv", TABLE)


def test_bad_rows_are_named_with_their_lines(script):
    rows = "No answer?,,\nWell, what?,This,x\nSing.,gone.wav,\nand 5+2,7,\nSum?,#REF!\n"
    skipped = script("a.csv", TABLE + rows).skipped
    causes = (
        "5: no answer",
        "6: more cells",
        "7: .*gone.wav: no such",
        "8: repeats line 3",
        "9: a formula",
    )
    assert all(re.search(f"a.csv, line {c}", s) for c, s in zip(causes, skipped, strict=True))


def test_a_stray_quotation_mark_costs_only_its_own_row(script):
    read = script("a.csv", 'question,answer\n"Open,yes\nNext?,no\n"Two\nlines?",fine\n')
    assert [question.example for question in read.questions] == ["Next?", "Two lines?"]
    assert "line 2: a quotation mark is never closed" in read.skipped[0]


def test_one_question_with_two_answers_in_one_language_is_an_error(script):
    with pytest.raises(ScriptError, match=r"lines 3 and 5: 'and 5\+2' has two answers"):
        script("a.csv", TABLE + "and 5+2,8,sums\n")
    others = "question,answer,language\n5+2?,7,en\n5-2?,3,en\n5+2?,सात,Hindi\n"
    assert len(script("b.csv", others).questions) == 3


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "x,y\n1,2\n", "no header row with the columns question and answer"),
        ("a.csv", "question,answer\n", "nothing to voice"),
        ("a.csv", 'question,answer\n"Open,yes\n', "line 2: a quotation mark"),
        ("a.csv", "question,answer\ncafé,oui\n".encode("latin-1"), "line 2: not UTF-8"),
        ("a.xlsx", "not a workbook", "a.xlsx: "),
        ("a.jsonl", "{\n", "line 1: expected JSON"),
        ("a.pdf", "x", "a script is a table"),
        ("a.yaml", "topics: {t: {ask: ['(a'], answer: b}}", "topic 't': '.' is missing"),
        ("a.yaml", "topics: {t: {ask: ['{x}'], answer: b}}", "no value for {x}"),
        ("a.yaml", "topics: {t: {ask: [a], answer: '{x}', rows: [{x: b}, {x: c}]}}", "there twice"),
        ("a.yaml", "topics: {t: {ask: [a], answer: '{x}', slots: {x: [b, c]}}}", "there twice"),
        ("a.yaml", "topic: {}", "unknown key 'topic'"),
    ],
)
def test_an_unusable_script_is_refused_with_its_cause(script, name, content, cause):
    with pytest.raises(ScriptError, match=cause):
        script(name, content)


@pytest.mark.parametrize(
    ("written", "spoken", "lost"),
    [
        ("<think>Hmm, <b>no</b>.</think>It is **blue**.", "It is blue.", {"reasoning", "markup"}),
        ("Let me see.</think> Yes.", "Yes.", {"reasoning"}),
        ("[INST] <<SYS>>Be kind.<</SYS>> Hello [/INST]", "Hello", {"prompts"}),
        (
            "See [the guide](https://example.com/a) 🙂",
            "See the guide",
            {"links", "markup", "emoji"},
        ),
        ("1. Boil it.\n2. Eat it.", "Boil it. Eat it.", {"markup"}),
        ("Run:\n```sh\nls\n```\nDone.", "Run: Done.", {"code"}),
        ("1947. That was the year.", "1947. That was the year.", set()),
        ("2*3 is 6, and 2 < 3 > 1.", "2*3 is 6, and 2 < 3 > 1.", set()),
        (unicodedata.normalize("NFD", "café కై"), "café కై", set()),
    ],
)
def test_cleaning(written, spoken, lost):
    dropped = Counter()
    assert (clean(written, dropped), set(dropped)) == (spoken, lost)


@pytest.mark.parametrize("end", [".", "।", '!"'])
def test_a_long_reply_ends_at_the_sentence_nearest_fifty_words(end):
    sentence, dropped = "word " * 11 + "last" + end, Counter()
    assert cap(" ".join([sentence] * 9), dropped) == " ".join([sentence] * 4)
    assert cap(sentence, dropped) == sentence
    assert dropped.total() == 1


def test_chats_in_both_common_layouts(script):
    roles = "system", "assistant", "user", "user", "assistant", "user", "assistant", "user"
    texts = "Be brief.", "Welcome.", "Hi.", "Two (2) teas?", "<think>x</think>Yes.", "Milk?", "No."
    messages = [{"role": r, "content": t} for r, t in zip(roles, [*texts, "Oh."], strict=True)]
    shared = [{"from": "human", "value": "మీరు ఎవరు?"}, {"from": "gpt", "value": "నేను రోబోట్."}]
    records = {"messages": messages}, {"conversations": shared}, {"messages": [{"role": "cat"}]}
    read = script("a.jsonl", "\n\n".join(map(json.dumps, records)))

    tea, robot = read.dialogues
    assert (tea.opening, tea.text) == ("Welcome.", "Hi. Two (2) teas? Yes. Milk? No.")
    assert robot.language == "te"
    assert read.cleaned == {"prompts": 1, "reasoning": 1, "unanswered last turns": 1}
    assert "line 5: a message's role is 'cat'" in read.skipped[0]
    assert script("a.json", json.dumps(records, indent=2)).dialogues == read.dialogues


def test_prose_becomes_chapters_of_sentences(script):
    text = (
        "# One\n\n##\nA fox ran\nhome. It slept\n\n* License: [CC-BY]\n# दो\nवह सो गया। सुबह हुई।\n"
    )
    read = script("tales.md", text)
    assert [(c.language, c.sentences) for c in read.chapters] == [
        ("en", ("One", "A fox ran home.", "It slept")),
        ("hi", ("दो", "वह सो गया।", "सुबह हुई।")),
    ]
    assert read.cleaned == {"credits": 1}
    endless = script("a.txt", "word " * 20_000).chapters
    assert len(endless) == 2 and sum(len(c.text.split()) for c in endless) == 20_000


def test_slots_pairs_and_facts(script):
    read = script("a.yaml", YAML)
    orders = {q.answer: q for q in read.questions if q.topic == "orders"}
    assert len(orders) == 6
    assert orders["One large tea."].slots == {"size": "large", "drink": "tea"}
    assert Counter(q.pair for q in read.questions if q.pair) == {
        "wanting/milk": 2,
        "wanting/soup": 2,
    }
    tell, recall = read.dialogues[1].exchanges
    assert (recall.slots["refers_to"], recall.keywords) == (tell.id, ("bella",))


def test_many_combinations_are_refused_unless_sampled(script):
    topic = {
        "ask": ["{a} {b} {c} {d}"],
        "answer": "{a}",
        "slots": {slot: [str(n) for n in range(99)] for slot in "abcd"},
    }
    with pytest.raises(ScriptError, match="96,059,601 combinations"):
        script("a.yaml", json.dumps({"topics": {"t": topic}}))
    sampled = script("a.yaml", json.dumps({"topics": {"t": topic | {"sample": 40}}}))
    assert len({question.example for question in sampled.questions}) == 40


def test_the_deck_keeps_pairs_together_and_facts_in_order(script):
    read = script("a.yaml", YAML)
    assert len(deal(read, "train", None, 3, False, 0)) == 6 + 4 + 2
    assert len(deal(read, "test", None, 3, False, 0)) == 6
    cards = deal(read, "train", 120, 3, False, 0)
    assert len({card.id for card in cards}) == len(cards) == 120

    pairs = Counter((q.pair, c.seed) for c in cards for q in c.content.exchanges if q.pair)
    assert len(pairs) == 20 and set(pairs.values()) == {2}
    facts = [card.content.exchanges for card in cards if card.id.startswith("pet")]
    assert {len(exchanges) for exchanges in facts} == {2, 3, 4}
    assert all(exchanges[-1].slots["refers_to"] == exchanges[0].id for exchanges in facts)
    with pytest.raises(ScriptError, match="no `dev` phrasings"):
        deal(read, "dev", None, 3, False, 0)


def test_balance_makes_sums_equally_frequent(script):
    rows = [
        f"{a} plus {b}?,{a} and {b} make {a + b}." for a in range(1, 10) for b in range(1, 11 - a)
    ]
    read = script("a.csv", "\n".join(["question,answer", *rows]))

    def sums(balance):
        cards = deal(read, "train", None, 1, balance, 0)
        return Counter(card.content.exchanges[0].answer.split()[-1] for card in cards)

    assert (sums(False)["10."], sums(False)["2."]) == (9, 1)
    assert len(sums(True)) == 9 and set(sums(True).values()) == {5}
