//! A run never destroys a user's file, an input of its case, or the results of a concurrent run.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::Path;

use schlieren::case::{Case, Run};

use super::restart::{ALL_OUTPUTS, results};
use super::*;
use crate::common::{assert_refused, device};

const SHORT_RUN: &str = "flow.stop={steps=4}";
const CHECKPOINT: &str = "flow.checkpoint={}";
const FEW_PHOTONS: &str = "light.source.laser.photons=2000";
const MANIFEST: &str = ".schlieren-files";

impl CaseDir {
    /// Writes a file that belongs to the user and not to a run.
    fn write_user_file(&self, name: &str) {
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
    let all_outputs = CaseDir::new(ALL_OUTPUTS);
    let released = ["both", "light", "map", "turbid"].map(|name| {
        Case::read(Path::new("tests/fixtures/0.1").join(name).with_extension("toml")).unwrap()
    });
    for case in released.iter().chain([&all_outputs.case(&[SHORT_RUN])]) {
        let whole = CaseDir::new("");
        Run::new(case, &device(), whole.path("out")).start().unwrap();
        let names = written(&whole.path("out"));
        let temporaries = names.iter().map(|name| format!("{name}.partial"));
        let parents = names.iter().filter_map(|name| Some(name.rsplit_once('/')?.0.to_owned()));
        for name in names.iter().cloned().chain(temporaries).chain(parents) {
            let (dir, name) = (CaseDir::new(""), format!("out/{name}"));
            dir.write_user_file(&name);
            let run = Run::new(case, &device(), dir.path("out")).overwrite(true);
            let run = run.observer(|_| panic!("the set-up has begun in spite of {name}"));
            assert_refused(run.start(), &format!("{name} is in the way"));
            dir.assert_kept(&name);
            assert!(!dir.path("out").join(MANIFEST).exists());
        }
    }
}

#[test]
fn unrelated_files_block_no_run_even_if_named_like_other_cases_results() {
    let dir = CaseDir::new(CHANNEL);
    let names = ["hits.parquet", "series.csv", "probes/a.csv", "fields/flow_1.vti", "forces"];
    let names = names.map(|name| format!("out/{name}"));
    names.iter().for_each(|name| dir.write_user_file(name));
    dir.try_run(&[SHORT_RUN, CHECKPOINT]).expect(0, &[]);
    dir.try_run(&[SHORT_RUN, CHECKPOINT, "--resume"]).expect(0, &[]);
    dir.run(&[SHORT_RUN]);
    names.iter().for_each(|name| dir.assert_kept(name));
}

#[test]
fn a_user_file_that_replaced_a_result_is_kept() {
    let dir = CaseDir::new(CHANNEL);
    dir.run(&[SHORT_RUN, CHECKPOINT]);
    dir.write_user_file("out/report.html");
    let before = written(&dir.path("out"));
    for flag in ["--overwrite", "--resume"] {
        dir.try_run(&[SHORT_RUN, flag]).expect(2, &["report.html is in the way"]);
    }
    dir.assert_kept("out/report.html");
    assert_eq!(written(&dir.path("out")), before);

    fs::remove_file(dir.path("out/report.html")).unwrap();
    dir.write_user_file("out/probes/axis.csv");
    dir.run(&[SHORT_RUN, "flow.probe={}"]);
    dir.assert_kept("out/probes/axis.csv");
}

#[test]
fn a_user_file_created_during_a_run_is_kept() {
    let dir = CaseDir::new(CHANNEL);
    let case = dir.case(&[SHORT_RUN]);
    let run = Run::new(&case, &device(), dir.path("out")).observer(|event| {
        if let schlieren::case::Event::Progress(_) = event {
            dir.write_user_file("out/report.html");
        }
    });
    assert_refused(run.start(), "report.html is in the way");
    dir.assert_kept("out/report.html");
    assert_eq!(dir.number("flow.steps"), 4.0);
}

#[test]
fn a_folder_with_a_manifest_of_release_0_1_is_resumed_and_overwritten() {
    let dir = CaseDir::new(CHANNEL);
    dir.run(&[SHORT_RUN, CHECKPOINT]);
    let write_0_1_manifest = || {
        let names = written(&dir.path("out")).into_iter().map(|name| name + "\n");
        dir.write(&format!("out/{MANIFEST}"), String::from_iter(names));
    };
    write_0_1_manifest();
    dir.try_run(&["flow.stop={steps=6}", "--resume"]).expect(0, &[]);
    write_0_1_manifest();
    dir.write("out/fields.pvd.partial", "of a run that was killed");
    dir.run(&[SHORT_RUN, "flow.output={fields=[], pictures=[]}"]);
    let left = ["probes/axis.csv", "report.html", "summary.json"];
    assert_eq!(Vec::from_iter(written(&dir.path("out"))), left);
}

#[test]
fn a_result_that_the_case_reads_is_kept_by_whatever_path() {
    let dir = CaseDir::new(BEAM);
    dir.run(&[FEW_PHOTONS]);
    let before = results(&dir.path("out"), "");
    symlink("out/hits.parquet", dir.path("link.parquet")).unwrap();
    symlink("out", dir.path("alias")).unwrap();
    for path in ["out/hits.parquet", "link.parquet", "alias/pictures/../hits.parquet"] {
        let source = format!("light.source.laser={{type='list', file='{path}'}}");
        for hits in ["light.output.hits=true", "light.output.hits=false"] {
            dir.try_run(&["--overwrite", &source, hits]).expect(2, &["hits.parquet is an input"]);
        }
    }
    assert!(results(&dir.path("out"), "") == before);
}

#[test]
fn check_and_render_keep_the_users_files() {
    let dir = CaseDir::new(&format!("{BEAM}[render]\nsize = [40, 30]\n"));
    dir.write_user_file("out/geometry/bodies.png");
    dir.call(&["check", "case.toml", "--out", "out"]).expect(2, &["bodies.png is in the way"]);
    dir.assert_kept("out/geometry/bodies.png");

    dir.write_user_file("view.png.partial");
    dir.call(&["render", "case.toml", "--out", "view.png"]).expect(0, &[]);
    dir.assert_kept("view.png.partial");
    symlink("absent", dir.path("link.png")).unwrap();
    dir.call(&["render", "case.toml", "--out", "link.png"]).expect(2, &["link.png exists"]);
    dir.write("case.png", BEAM);
    dir.call(&["render", "case.png", "--out", "case.png", "--overwrite"])
        .expect(2, &["case.png is an input"]);
}

#[test]
fn of_two_runs_into_a_new_folder_the_slower_is_refused() {
    for overwrite in [false, true] {
        let dir = CaseDir::new(CHANNEL);
        let [slow, fast] = [SHORT_RUN, "flow.stop={steps=2}"].map(|stop| dir.case(&[stop]));
        let mut overtaking = Some(Run::new(&fast, &device(), dir.path("out")));
        let run = Run::new(&slow, &device(), dir.path("out")).overwrite(overwrite);
        let run = run.observer(|_| drop(overtaking.take().map(|run| run.start().unwrap())));
        assert_refused(run.start(), "another run has taken");
        assert_eq!(dir.number("flow.steps"), 2.0);
    }
}

#[test]
fn a_folder_with_results_is_locked_from_the_start_of_the_set_up() {
    let dir = CaseDir::new(CHANNEL);
    let case = dir.case(&[SHORT_RUN, CHECKPOINT]);
    let run = || Run::new(&case, &device(), dir.path("out"));
    run().start().unwrap();
    for resume in [false, true] {
        let again = || run().resume(resume).overwrite(!resume);
        let mut second_run = Some(again());
        let start_second_run = |_| {
            second_run
                .take()
                .into_iter()
                .for_each(|run| assert_refused(run.start(), "another run is"));
        };
        again().observer(start_second_run).start().unwrap();
    }
}
