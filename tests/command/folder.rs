//! Nothing is lost that no run wrote, that the case reads, or that another run is writing.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::Path;

use schlieren::case::{Case, Run};

use super::restart::{BUSY, results};
use super::*;
use crate::common::{assert_refused, device};

const BRIEF: &str = "flow.stop={steps=4}";
const SAVED: &str = "flow.checkpoint={}";
const FEW: &str = "light.source.laser.photons=2000";
const LIST: &str = ".schlieren-files";

impl Desk {
    /// Puts a file of the user's there.
    fn plant(&self, name: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.write(name, "mine");
    }

    #[track_caller]
    fn assert_kept(&self, name: &str) {
        assert_eq!(fs::read(self.path(name)).unwrap(), b"mine", "{name}");
    }

    fn case(&self, changes: &[&str]) -> Case {
        Case::read_with(self.path("case.toml"), changes).unwrap()
    }
}

fn written(folder: &Path) -> BTreeSet<String> {
    let others = ["summary.json", "report.html", "checkpoint.bin"].map(str::to_owned);
    let others = others.into_iter().filter(|name| folder.join(name).exists());
    results(folder, "").into_keys().chain(others).collect()
}

#[test]
fn a_file_in_the_way_of_any_result_is_named_before_the_set_up() {
    let busy = Desk::with(BUSY);
    let released = ["both", "light", "map", "turbid"].map(|name| {
        Case::read(Path::new("tests/fixtures/0.1").join(name).with_extension("toml")).unwrap()
    });
    for case in released.iter().chain([&busy.case(&[BRIEF])]) {
        let whole = Desk::with("");
        Run::new(case, &device(), whole.path("out")).start().unwrap();
        let names = written(&whole.path("out"));
        let drafts = names.iter().map(|name| format!("{name}.partial"));
        let parents = names.iter().filter_map(|name| Some(name.rsplit_once('/')?.0.to_owned()));
        for name in names.iter().cloned().chain(drafts).chain(parents) {
            let (desk, name) = (Desk::with(""), format!("out/{name}"));
            desk.plant(&name);
            let run = Run::new(case, &device(), desk.path("out")).overwrite(true);
            let run = run.observer(|_| panic!("the set-up has begun in spite of {name}"));
            assert_refused(run.start(), &format!("{name} is in the way"));
            desk.assert_kept(&name);
            assert!(!desk.path("out").join(LIST).exists());
        }
    }
}

#[test]
fn other_files_block_no_run_even_under_the_names_of_other_cases() {
    let desk = Desk::with(CHANNEL);
    let names = ["hits.parquet", "series.csv", "probes/a.csv", "fields/flow_1.vti", "forces"];
    let names = names.map(|name| format!("out/{name}"));
    names.iter().for_each(|name| desk.plant(name));
    desk.attempt(&[BRIEF, SAVED]).expect(0, &[]);
    desk.attempt(&[BRIEF, SAVED, "--resume"]).expect(0, &[]);
    desk.run(&[BRIEF]);
    names.iter().for_each(|name| desk.assert_kept(name));
}

#[test]
fn a_file_that_took_the_place_of_a_result_is_the_users() {
    let desk = Desk::with(CHANNEL);
    desk.run(&[BRIEF, SAVED]);
    desk.plant("out/report.html");
    let before = written(&desk.path("out"));
    for flag in ["--overwrite", "--resume"] {
        desk.attempt(&[BRIEF, flag]).expect(2, &["report.html is in the way"]);
    }
    desk.assert_kept("out/report.html");
    assert_eq!(written(&desk.path("out")), before);

    fs::remove_file(desk.path("out/report.html")).unwrap();
    desk.plant("out/probes/axis.csv");
    desk.run(&[BRIEF, "flow.probe={}"]);
    desk.assert_kept("out/probes/axis.csv");
}

#[test]
fn a_file_that_comes_during_a_run_is_kept() {
    let desk = Desk::with(CHANNEL);
    let case = desk.case(&[BRIEF]);
    let run = Run::new(&case, &device(), desk.path("out")).observer(|event| {
        if let schlieren::case::Event::Progress(_) = event {
            desk.plant("out/report.html");
        }
    });
    assert_refused(run.start(), "report.html is in the way");
    desk.assert_kept("out/report.html");
    assert_eq!(desk.number("flow.steps"), 4.0);
}

#[test]
fn a_folder_with_the_list_of_0_1_is_resumed_and_overwritten() {
    let desk = Desk::with(CHANNEL);
    desk.run(&[BRIEF, SAVED]);
    let list_as_0_1 = || {
        let names = written(&desk.path("out")).into_iter().map(|name| name + "\n");
        desk.write(&format!("out/{LIST}"), String::from_iter(names));
    };
    list_as_0_1();
    desk.attempt(&["flow.stop={steps=6}", "--resume"]).expect(0, &[]);
    list_as_0_1();
    desk.write("out/fields.pvd.partial", "of a run that was killed");
    desk.run(&[BRIEF, "flow.output={fields=[], pictures=[]}"]);
    let left = ["probes/axis.csv", "report.html", "summary.json"];
    assert_eq!(Vec::from_iter(written(&desk.path("out"))), left);
}

#[test]
fn a_result_that_the_case_reads_is_kept_by_whatever_path() {
    let desk = Desk::with(BEAM);
    desk.run(&[FEW]);
    let before = results(&desk.path("out"), "");
    symlink("out/hits.parquet", desk.path("link.parquet")).unwrap();
    symlink("out", desk.path("alias")).unwrap();
    for path in ["out/hits.parquet", "link.parquet", "alias/pictures/../hits.parquet"] {
        let source = format!("light.source.laser={{type='list', file='{path}'}}");
        for hits in ["light.output.hits=true", "light.output.hits=false"] {
            desk.attempt(&["--overwrite", &source, hits]).expect(2, &["hits.parquet is an input"]);
        }
    }
    assert!(results(&desk.path("out"), "") == before);
}

#[test]
fn a_check_and_a_picture_keep_the_users_files() {
    let desk = Desk::with(&format!("{BEAM}[render]\nsize = [40, 30]\n"));
    desk.plant("out/geometry/bodies.png");
    desk.call(&["check", "case.toml", "--out", "out"]).expect(2, &["bodies.png is in the way"]);
    desk.assert_kept("out/geometry/bodies.png");

    desk.plant("view.png.partial");
    desk.call(&["render", "case.toml", "--out", "view.png"]).expect(0, &[]);
    desk.assert_kept("view.png.partial");
    symlink("absent", desk.path("link.png")).unwrap();
    desk.call(&["render", "case.toml", "--out", "link.png"]).expect(2, &["link.png exists"]);
    desk.write("case.png", BEAM);
    desk.call(&["render", "case.png", "--out", "case.png", "--overwrite"])
        .expect(2, &["case.png is an input"]);
}

#[test]
fn of_two_runs_into_a_new_folder_the_slower_is_refused() {
    for overwrite in [false, true] {
        let desk = Desk::with(CHANNEL);
        let [slow, fast] = [BRIEF, "flow.stop={steps=2}"].map(|stop| desk.case(&[stop]));
        let mut overtaking = Some(Run::new(&fast, &device(), desk.path("out")));
        let run = Run::new(&slow, &device(), desk.path("out")).overwrite(overwrite);
        let run = run.observer(|_| drop(overtaking.take().map(|run| run.start().unwrap())));
        assert_refused(run.start(), "another run has taken");
        assert_eq!(desk.number("flow.steps"), 2.0);
    }
}

#[test]
fn a_folder_with_results_is_locked_from_the_start_of_the_set_up() {
    let desk = Desk::with(CHANNEL);
    let case = desk.case(&[BRIEF, SAVED]);
    let run = || Run::new(&case, &device(), desk.path("out"));
    run().start().unwrap();
    for resume in [false, true] {
        let again = || run().resume(resume).overwrite(!resume);
        let mut rival = Some(again());
        let meet = |_| {
            rival.take().into_iter().for_each(|own| assert_refused(own.start(), "another run is"));
        };
        again().observer(meet).start().unwrap();
    }
}
