//! Damaged copies of the files that one run writes and another reads.

use super::*;
use crate::common::damage::{accepted, fixtures, fuzz, member, sealed, with_member};

const LAMP: &str = r#"format = 1
material.milk = { refractive_index = 1.33, absorption_length = 3, scattering.length = 0.5 }
surface.sensor = { detect = 0.5, absorb = 0.5 }
body.wall = { shape = { type = "sphere", center = [0, 0, 0], radius = 1 }, surface = "sensor" }
[light]
medium = "milk"
output = { paths = ["milk"], pictures = false }
checkpoint = {}
source.lamp = { type = "point", position = [0, 0, 0.3], wavelength = "400 nm", photons = 20 }
"#;

fn read(path: PathBuf, changes: &[&str]) -> Case {
    Case::read_with(path, changes).unwrap()
}

#[test]
fn damaged_checkpoints_of_a_flow_cause_no_panic() {
    let folder = fixtures("0.2");
    let path = folder.path().join("own.bin");
    for name in ["artery.toml", "refined.toml", "stirred.toml", "turbulent.toml"] {
        let case = read(folder.path().join(name), &[]);
        let mut first = simulate(&case);
        first.step(5).and(first.save(&path)).unwrap();
        // The header and the notes are text, and the state follows them.
        let whole = fs::read(&path).unwrap();
        let (head, state) = whole.split_at(whole.windows(2).position(|own| own == b"}\n").unwrap());
        let length = u32::from_le_bytes(head[20..24].try_into().unwrap()) as usize;
        let (header, notes) = head[24..].split_at(length);
        let resumes = |header: &[u8], notes: &[u8]| {
            let length = (header.len() as u32).to_le_bytes();
            fs::write(&path, sealed(&[&head[..20], &length, header, notes, state].concat()))
                .unwrap();
            let resumed = Simulation::builder(&case).resume(&path).build(&device());
            resumed.is_ok_and(|mut own| own.step(1).and(own.summary()).is_ok())
        };
        fuzz(header, 10, |bytes| resumes(bytes, notes));
        fuzz(notes, 10, |bytes| {
            let mut header: Json = serde_json::from_slice(header).unwrap();
            header["notes"] =
                (header["notes"].as_u64().unwrap() as usize + bytes.len() - notes.len()).into();
            resumes(header.to_string().as_bytes(), bytes)
        });
    }
}

#[test]
fn damaged_checkpoints_of_light_cause_no_panic() {
    let (out, case) = (tempfile::tempdir().unwrap(), CaseBuilder::text(LAMP));
    Run::new(&case.build().unwrap(), &device(), out.path()).start().unwrap();
    let longer = case.set("light.events=2").build().unwrap();
    let whole = fs::read(out.path().join("light_checkpoint.npz")).unwrap();
    // So few hits are all in the checkpoint, and need no file.
    let resumes = |checkpoint: &[u8]| {
        let out = tempfile::tempdir().unwrap();
        fs::write(out.path().join("light_checkpoint.npz"), checkpoint).unwrap();
        Run::new(&longer, &device(), out.path()).resume(true).start().is_ok()
    };
    fuzz(&whole, 10, resumes);
    for name in ["notes", "hits.parquet_rows"] {
        let name = format!("{name}.npy");
        // These are arrays of bytes, whose header takes 128.
        fuzz(&member(&whole, &name)[128..], 8, |bytes| {
            let header = format!(
                "{{'descr': '|u1', 'fortran_order': False, 'shape': ({},), }}\n",
                bytes.len()
            );
            let array =
                [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), bytes];
            resumes(&with_member(&whole, &name, &array.concat()))
        });
    }
}

#[test]
fn damaged_fields_of_a_refined_grid_cause_no_panic() {
    let folder = fixtures("0.2");
    let (case, out) = (folder.path().join("refined.toml"), folder.path().join("out"));
    let earlier =
        read(case.clone(), &["flow.output={fields=['velocity', 'pressure'], pictures=[]}"]);
    Run::new(&earlier, &device(), &out).start().unwrap();
    let index = fs::read_to_string(out.join("fields.pvd")).unwrap();
    let last = index.split('"').rfind(|own| own.ends_with(".vtu")).unwrap();
    for path in [out.join(last), out.join("fields.pvd")] {
        let valid = fs::read(&path).unwrap();
        // Damage to the whole file would seldom meet its XML.
        for (part, rest) in [1500, valid.len()].map(|own| valid.split_at(own.min(valid.len()))) {
            fuzz(part, 30, |bytes| {
                fs::write(&path, [bytes, rest].concat()).unwrap();
                accepted(Case::read_with(&case, &["flow.initial.fields='out'"]), "out").is_some()
            });
        }
        fs::write(&path, valid).unwrap();
    }
}
