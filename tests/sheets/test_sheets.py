import openpyxl
import pytest

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.sheets.reading import read_sheets, stop_for


@pytest.fixture
def read(study):
    for name in ("a.mp4", "it's b.mp4", "walk.npy", "results/clips/a/events/rallyarb.json"):
        study.write(name, "")

    def read(**sheets):
        for name, text in sheets.items():
            study.write(f"config/{name}.tsv", text)
        stop_for((found := read_sheets(study.path)).refused)
        return found

    return read


@pytest.mark.parametrize(
    "text",
    [
        "clip\tvideo\tfps\tstart\n007\ta.mp4\t29.97\t90\nNA\tit's b.mp4\nFinale à 2\ta.mp4\t\t\n",
        "\ufeffMy clips;;;\r\n\r\nClip;Video;FPS;Start;\r\n007;a.mp4;29,97;1:30\r\n;;;\r\nNA ;it's b.mp4;;\r\n"
        "Finale à 2;a.mp4\r\n",
        'clip,video,fps,start\n"007","a.mp4","29,97",90\nNA,it\'s b.mp4,,\nFinale à 2,a.mp4,,',
    ],
)
def test_ids_stay_text_however_the_sheet_was_saved(read, text):
    assert [(row.clip, row.video, row.fps, row.start) for row in read(clips=text).clips.values()] == [
        ("007", "a.mp4", 29.97, 90),
        ("NA", "it's b.mp4", None, None),
        ("Finale à 2", "a.mp4", None, None),
    ]


@pytest.mark.parametrize(
    ("sheet", "text", "message"),
    [
        ("clips", "clip,vidoe\na,a.mp4", "column 'vidoe' is not known. Did you mean 'video'"),
        ("clips", "clip,video\na,a.mp4\n\nA,a.mp4", r"row 4 \(A\): is a duplicate of the id in row 2"),
        ("clips", "clip,video\na,b.mp4", r"row 2 \(a\): the video file 'b.mp4' does not exist"),
        ("clips", "clip,video\na,b.mp4\nb,c.mp4", r"'b.mp4' .*\n.*row 3 \(b\): the video file 'c.mp4'"),
        ("clips", "clip,video\n,a.mp4", "row 2: clip is missing"),
        ("clips", "clip,camera\na,phone", "has no input"),
        ("clips", "clip,video,start,end\na,a.mp4,5,2", "start .* is not before end"),
        ("clips", "clip,video,fps\na,a.mp4,fast", "row 2: fps is 'fast'"),
        ("clips", "clip,video,court\na,a.mp4,1 2 3", "court is '1 2 3': holds 3 numbers"),
        ("clips", "clip,annotations\na,results/clips/a/events/rallyarb.json", "a rerun would overwrite it"),
        *(("clips", f"clip,video\n{name},a.mp4", "names a folder") for name in ("../up", "/tmp/a", "..")),
        *(("clips", f"clip,video\n{name},a.mp4", "for a placeholder") for name in ("{x}", "<results>")),
        ("predictions", "system,clip,path\ns,nowhere,a.mp4", "'nowhere' is not in clips.tsv"),
        ("motions", "motion,path,units\nw,walk.npy,cubits", "units is 'cubits'"),
        ("motions", "motion,path,up\nw,walk.npy,w", "up is 'w'"),
        ("motions", "motion,views\nw,walk.npy", "has views but no cameras"),
        ("motions", "motion,path,reference\nwalk,walk.npy,wlak", "reference 'wlak' .* Did you mean 'walk'"),
    ],
)
def test_a_bad_row_is_refused_with_its_place_and_cause(read, sheet, text, message):
    with pytest.raises(InputError, match=f"{sheet}.tsv.*{message}"):
        read(**{sheet: text})


@pytest.mark.parametrize(("name", "encoding"), [("clips.csv", "cp1252"), ("Clips.TXT", "utf-16"), ("clips.xlsx", None)])
def test_a_sheet_is_read_in_each_way_that_excel_saves_it(read, study, name, encoding):
    rows = [("clip", "video", "fps"), ("Finale à 2", "a.mp4", 29.97), (7, "a.mp4", 25)]
    study.write(f"config/{name}", "")
    if encoding:
        (study.path / "config" / name).write_text("".join("{}\t{}\t{}\r\n".format(*row) for row in rows), encoding)
    else:
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(study.path / "config" / name)
    assert [(row.clip, row.fps) for row in read().clips.values()] == [("Finale à 2", 29.97), ("7", 25)]


@pytest.mark.parametrize(("name", "meant"), [("clip.tsv", "clips.tsv"), ("config.yml", "config.yaml")])
def test_a_file_that_is_nearly_a_sheet_or_the_config_is_reported(read, study, name, meant):
    study.write(f"config/{name}", "")
    with pytest.warns(RallyflowWarning, match=f"{name} is not read: that is config/{meant}"):
        read(clips="clip,video\na,a.mp4")


def test_a_column_of_the_users_own_is_reported_and_left_out(read):
    with pytest.warns(RallyflowWarning, match="clips.tsv: the column 'coach' is not used"):
        sheets = read(clips="clip,coach,video,notes\na,Kim,a.mp4,windy")
    assert sheets.clips["a"].video == "a.mp4"


@pytest.mark.parametrize("other", ["Télé", "te\u0301le\u0301", "télé."])
def test_two_spellings_of_a_group_are_reported(read, other):
    with pytest.warns(RallyflowWarning, match=f"camera has 'télé' and '{other}', which are scored apart"):
        read(clips=f"clip,video,camera\na,a.mp4,télé\nb,a.mp4,\nc,a.mp4,{other}")


def test_under_keep_going_a_bad_row_takes_only_its_dependants_along(read, study):
    study.write("config/clips.tsv", "clip,video\ngood,a.mp4\nbad,missing.mp4")
    study.write("config/motions.tsv", "motion,path,clip\nwalk,walk.npy,\nplayer,,bad")
    sheets = read_sheets(study.path)
    assert ([*sheets.clips], [*sheets.motions]) == (["good"], ["walk"])
    assert sheets.refused_folders == {"clips/bad", "motions/player"}


def test_units_and_axes_are_read_in_any_case(read):
    motions = read(motions="motion;path;units;up\na;walk.npy;MM;-Y\nb;walk.npy;0,0564;Auto").motions
    assert [(row.units, row.up) for row in motions.values()] == [("mm", "-y"), (0.0564, "auto")]


@pytest.mark.parametrize(
    ("typed", "kilograms"),
    [("72", 72), ("72,5", 72.5), ("72.5 kg", 72.5), ("7.2E+01", 72), ("160 lbs", 72.575), ("NA", None), ("", None)],
)
def test_a_mass_is_read_as_people_type_it(read, typed, kilograms):
    mass = read(motions=f"motion\tpath\tmass\nwalk\twalk.npy\t{typed}").motions["walk"].mass
    assert mass == pytest.approx(kilograms, abs=1e-3)


@pytest.mark.parametrize("typed", ["710", "72000", "1.8", "heavy", "-72", "11 st"])
def test_a_mass_that_no_person_has_is_refused(read, typed):
    with pytest.raises(InputError, match=rf"row 2 \(walk\): mass is '{typed}'.*kilograms"):
        read(motions=f"motion\tpath\tmass\nwalk\twalk.npy\t{typed}")


def test_views_need_no_path(read):
    assert read(motions="motion,views,cameras\nwalk,walk.npy,walk.npy").motions["walk"].source == "views"
