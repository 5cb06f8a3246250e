"""Each survey tool's export, in the form that its documentation or source gives. All answers are invented."""

import json

import pandas as pd
import pyreadstat
import pytest
from helpers import converse, load, write

import analysis
from analysis import InputError

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
POINTS = [1, 2, 3, 4, 5, 4]


def guessed(folder, table):
    return analysis.load_study(write(folder / "r.csv", table))


def declared(folder, table, measures='trust = "trust"', keys="", more=""):
    write(folder / "r.csv", table)
    text = f'[responses]\nfile = "r.csv"\nscale = [1, 5]\n{keys}\n[measures]\n{measures}\n{more}'
    return analysis.load_study(write(folder / "study.toml", text))


def scores(study, measure="trust"):
    return sorted(study.table[measure].dropna())


def left_out(study):
    return {out.rule: out.rows for out in study.audit.left_out}


def qualtrics(wording=None, import_ids=None, **columns):
    own = {"Status": "IP Address", "Progress": 100, "Finished": "True", "ResponseId": [f"R_{n}" for n in range(6)]}
    table = pd.DataFrame(own | columns)
    second = [(wording or {}).get(name, name) for name in table]
    third = [json.dumps({"ImportId": (import_ids or {}).get(name, name)}) for name in table]
    return pd.concat([pd.DataFrame([second, third], columns=table.columns), table])


def test_qualtrics_timers_scores_and_orders_are_no_measures_but_items_named_like_them_are(tmp_path):
    names = ["Q_trust", "SC1", "what_to_do", "T_Click Count", "T_Anzahl Klicks", "SC0", "Q1_DO_1", "Q_RecaptchaScore"]
    import_ids = {"T_Anzahl Klicks": "QID9_CLICK_COUNT", "SC0": "SC_3kq"}
    study = guessed(tmp_path, qualtrics(import_ids=import_ids, **dict.fromkeys(names, POINTS)))
    assert list(study.measures) == names[:3]


def test_qualtrics_spam_is_left_out_unless_it_is_kept(tmp_path):
    table = qualtrics(Status=["IP Address"] * 3 + ["Spam", "Synthetic", "Survey Preview"], trust=POINTS)
    assert scores(declared(tmp_path, table)) == [1, 2, 3]
    assert scores(declared(tmp_path, table, keys="keep_spam = true")) == [1, 2, 3, 4, 5]


def test_an_unknown_status_is_an_error_whose_remedy_works(tmp_path):
    table = qualtrics(Status=["IP-adres"] * 5 + ["Voorbeeld"], trust=[*POINTS[:5], 1])
    with pytest.raises(InputError, match=r'"Voorbeeld".*\[recode\]'):
        declared(tmp_path, table)
    assert scores(declared(tmp_path, table, more='[recode]\nStatus = { Voorbeeld = "Survey Preview" }')) == POINTS[:5]


def test_unfinished_in_unknown_words_follows_the_progress_or_is_an_error(tmp_path):
    table = qualtrics(Finished=["Waar"] * 4 + ["Onwaar"] * 2, Progress=[100] * 4 + [40] * 2, trust=POINTS)
    assert left_out(declared(tmp_path, table, more="[exclude]\nunfinished = true")) == {"unfinished": 2}
    plain = pd.DataFrame({"finished": ["Waar", "Waar", "Onwaar"], "trust": [1, 2, 3]})
    with pytest.raises(InputError, match=r'unfinished = \{ "finished" = "Waar" \}'):
        declared(tmp_path, plain, more="[exclude]\nunfinished = true")
    assert scores(declared(tmp_path, plain, more='[exclude]\nunfinished = { "finished" = "Waar" }')) == [1, 2]


def test_a_response_never_counts_twice(tmp_path):
    table = qualtrics(trust=POINTS)
    assert left_out(declared(tmp_path, pd.concat([table, table[-2:]]))) == {"copy of a response": 2}
    later = pd.concat([table, table[-1:].assign(trust=1)])
    with pytest.raises(InputError, match='participant = "ResponseId"'):
        declared(tmp_path, later)
    rule = '[exclude]\nrepeat_submissions = "keep-last"'
    assert scores(declared(tmp_path, later, keys='participant = "ResponseId"', more=rule)) == [1, 1, 2, 3, 4, 5]


def test_a_qualtrics_loop_is_named_by_its_wording(tmp_path):
    columns = {"1_Q1": POINTS, "1_Q2": POINTS, "2_Q1": [5] * 5 + [4], "2_Q2": POINTS}
    wording = {name: f"{'Popular' if name[0] == '1' else 'SVD'} - How do you rate part {name[-1]}?" for name in columns}
    study, _ = converse(write(tmp_path / "r.csv", qualtrics(wording, **columns)), "1", "")
    assert study.table.groupby("condition")["Q1"].sum().to_dict() == {"Popular": 19, "SVD": 29}


def test_sosci_survey(tmp_path):
    table = pd.DataFrame(
        {
            "CASE": ["Interview number", *range(101, 109)],
            "MODE": ["Mode", "pretest", *["interview"] * 7],
            "TR01_01": ["Trust: reliable", 1, *POINTS, -9],
            "TIME001": ["Time on page 1", *POINTS, 2, 3],
            "FINISHED": ["Reached the end", *[1] * 7, 0],
            "LASTPAGE": ["Last page", *POINTS, 5, 5],
            "MAXPAGE": ["Furthest page", *POINTS, 5, 5],
        }
    )
    study = guessed(tmp_path, table)
    assert list(study.measures) == ["TR01_01"]
    assert scores(study, "TR01_01") == sorted(POINTS)


REDCAP = """
record_id,redcap_repeat_instrument,redcap_repeat_instance,age,arm,system,trust,rate_complete
1,,,20,x,,,
1,rate,1,,,A,1,2
1,rate,2,,,B,4,2
2,,,40,y,,,
2,rate,1,,,A,2,2
2,rate,2,,,B,5,0
"""


def test_redcap_keeps_what_stands_on_a_persons_own_row(tmp_path):
    keys = 'participant = "record_id"\ncondition = ["arm", "system"]'
    more = '[filter]\nredcap_repeat_instrument = "rate"\n[[features]]\ncolumns = ["age"]'
    table = declared(tmp_path, REDCAP, keys=keys, more=more).table
    assert table["age"].tolist() == [20, 20, 40, 40]
    assert table["condition"].tolist() == ["x / A", "x / B", "y / A", "y / B"]


def test_redcap_is_guessed_and_marks_unfinished_forms(tmp_path):
    study = guessed(tmp_path, REDCAP.replace(",y,", ",x,"))
    assert study.participants == ("1", "2")
    assert list(study.measures) == ["trust"]
    assert study.audit.candidates[0].startswith("1 person did not finish")


def test_jspsych_answers_are_unpacked_and_count_from_zero(tmp_path):
    rows = []
    for person, point in enumerate(POINTS):
        rows.append([person, "html-keyboard-response", "", "j"])
        rows.append([person, "survey-likert", "A", json.dumps({"trust": point - 1, "Q0": 5 - point})])
        rows.append([person, "survey-likert", "B", json.dumps({"trust": 4, "Q0": ""})])
        rows.append([person, "survey-text", "", json.dumps({"Q0": f"fine, I guess {person}"})])
    study = guessed(tmp_path, pd.DataFrame(rows, columns=["subject", "trial_type", "condition", "response"]))
    assert study.measures["trust"].scale.low == 0
    assert list(study.measures) == ["trust", "survey-likert.Q0"]
    assert study.table.groupby("condition")["trust"].sum().to_dict() == {"A": 13, "B": 24}


@pytest.mark.parametrize("as_json", [False, True])
def test_mturk_radio_buttons_become_one_answer(tmp_path, as_json):
    ticks = [{str(option): option == point for option in range(1, 8)} for point in POINTS]
    table = pd.DataFrame(ticks).add_prefix("Answer.trust.")
    if as_json:
        table = pd.DataFrame({"Answer.taskAnswers": [json.dumps([{"trust": own}]) for own in ticks]})
    study = guessed(tmp_path, table.assign(WorkerId=list("abcdef"), MaxAssignments=POINTS, WorkTimeInSeconds=POINTS))
    assert study.table["trust"].tolist() == POINTS
    assert list(study.measures) == ["trust"]
    assert study.measures["trust"].scale.high == 7


def test_otree_by_app_and_wide(tmp_path):
    own = {"participant.id_in_session": POINTS, "participant.code": list("abcdef"), "participant._is_bot": 0}
    rounds = [
        pd.DataFrame({"player.id_in_group": POINTS, "player.model": list(models), "player.trust": trust})
        for models, trust in (("ABABAB", POINTS), ("BABABA", POINTS[::-1]))
    ]
    by_app = pd.concat(table.assign(**own, **{"subsession.round_number": n + 1}) for n, table in enumerate(rounds))
    wide = pd.concat([table.add_prefix(f"rate.{n + 1}.") for n, table in enumerate(rounds)], axis=1).assign(**own)
    expected = guessed(tmp_path, by_app).table
    assert expected.groupby("condition")["trust"].sum().to_dict() == {"A": 18, "B": 20}
    pd.testing.assert_frame_equal(guessed(tmp_path, wide).table, expected)


@pytest.mark.parametrize("as_numbers", [False, True])
@pytest.mark.parametrize(("row", "name"), [("", "I trust it"), ("Overall - ", "I trust it [Overall]")])
def test_surveymonkeys_column_per_choice(tmp_path, as_numbers, row, name):
    lines = ["Respondent ID,Collector ID,I trust it,,,,", ",," + ",".join(row + choice for choice in AGREE)]
    for person, point in enumerate([2, 4, 4, 5]):
        cells = [""] * 5
        cells[point - 1] = str(point) if as_numbers else AGREE[point - 1]
        lines.append(f"{person},77," + ",".join(cells))
    assert guessed(tmp_path, "\n".join(lines)).table[name].tolist() == [2, 4, 4, 5]


@pytest.mark.parametrize(
    "headers",
    [
        "id. Response ID,submitdate. Date submitted,lastpage. Last page,startlanguage. Start language,seed. Seed",
        "ID de la réponse,Date de soumission,Dernière page,Langue de départ,Tête de série",
    ],
)
def test_limesurveys_headings_in_any_form(tmp_path, headers):
    rows = [f"{n},{'2026-01-05 10:00:00' if n else ''},{p},fr,{77000 + n},{p}" for n, p in enumerate(POINTS)]
    text = "\n".join([f"{headers},trust", *rows])
    assert list(guessed(tmp_path, text).measures) == ["trust"]
    assert left_out(declared(tmp_path, text, more="[exclude]\nunfinished = true")) == {"unfinished": 1}


@pytest.mark.parametrize("measure", ["Trust it.", "Trust it.{position}"])
def test_microsoft_forms_numbers_a_repeated_question(tmp_path, measure):
    write(tmp_path / "who.csv", "participant,position,condition\nann,1,B\nann,2,A\nann,3,C\n")
    text = "ID,Start time,Completion time,code,Trust it.,Trust it.2,Trust it.3\n1,,,ann,1,3,5\n"
    study = declared(tmp_path, text, f'trust = "{measure}"', 'participant = "code"', '[assignment]\nfile = "who.csv"')
    assert study.table["trust"].tolist() == [3, 1, 5]


@pytest.mark.parametrize("codes", [[1, 2, 5, 3, 4], [1, 2, 4, 5, 6]])
def test_codes_that_disagree_with_their_labels_stop_the_run(tmp_path, codes):
    table = pd.DataFrame({"participant": list("abcde"), "condition": "A", "trust": codes})
    pyreadstat.write_sav(
        table, tmp_path / "r.sav", variable_value_labels={"trust": dict(zip(codes, AGREE, strict=True))}
    )
    with pytest.raises(InputError, match="do not follow the order of the words") as refusal:
        load(tmp_path, file="r.sav")
    labels = str(refusal.value).partition(" and labels = ")[2].partition(". To keep")[0]
    assert load(tmp_path, file="r.sav", keys=f"labels = {labels}").table["trust"].tolist() == [1, 2, 3, 4, 5]


def test_backward_codes_stop_the_run_until_one_direction_is_chosen(tmp_path):
    table = pd.DataFrame({"trust": ["1 - Strongly agree", "2 - Agree"]})
    with pytest.raises(InputError, match="from the top of the scale down") as refusal:
        declared(tmp_path, table)
    assert scores(declared(tmp_path, table, 'trust = { items = "trust", reverse = true }')) == [4, 5]
    assert scores(declared(tmp_path, table, keys=str(refusal.value).partition("give it ")[2][:-1])) == [1, 2]


def test_an_spss_duration_runs_past_a_day(tmp_path):
    table = pd.DataFrame({"participant": list("abc"), "condition": "A", "trust": [1, 2, 3], "took": [86_430, 600, 30]})
    pyreadstat.write_sav(table, tmp_path / "r.sav", variable_format={"took": "TIME8"})
    study = load(tmp_path, file="r.sav", more='[exclude]\nmin_seconds = 120\nduration = "took"')
    assert study.participants == ("a", "b")
