//! CSV tables in the dialects of spreadsheets, NumPy and Geant4.

use schlieren::case::Case;
use schlieren::photon::Step;

use super::*;

const HEADER: &str = "x,y,z,end_x,end_y,end_z,beta,deposit_MeV";
const ROWS: &str = "0.25,-1.5,0,1,2,3,0.75,1.5\n0,0,0,0.001,0,0,0.5,2\n";

fn steps(content: impl AsRef<[u8]>) -> schlieren::Result<Vec<Step>> {
    Step::read(&saved("données de l'essai/Steps 1.CSV", content).0, &[])
}

#[test]
fn every_csv_dialect_and_encoding_gives_the_same_table() {
    let clean = format!("{HEADER}\n{ROWS}");
    let expected = steps(&clean).unwrap();
    assert_eq!(
        (expected.len(), expected[0].from, expected[1].to),
        (2, [0.25, -1.5, 0.0], [1e-3, 0.0, 0.0])
    );
    assert_near("deposit", expected[0].deposit / 1.602176634e-13, 1.5, 1e-12);
    let german = clean.replace(',', ";").replace('.', ",");
    let quoted = |line: &str| format!("\"{}\"\n", line.replace(';', "\",\""));
    let utf16 = |text: &str| {
        [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
    };
    let texts = [
        format!("\u{FEFF}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace(',', "\t"),
        clean.replace(',', " , ").replace('-', "−"),
        clean.replace('\n', ",,\n,,,,\n\n"),
        clean.to_uppercase(),
        german.clone(),
        german.replace(';', "\t"),
        german.lines().map(quoted).collect(),
        format!("sep=;\nSteps, run 7;;;\n\nMade on;2026-01-02\n{german}"),
        format!("# {HEADER}\n{ROWS}"),
        format!("# {HEADER}\n{}", ROWS.replace('\n', &format!("\n# {HEADER}\n"))),
        clean.replace('\n', "\n# checked, twice\n#,,,,,,,\r"),
        "X [mm],Y (cm),z / m,End X (µm),end-y,End_Z,Beta (%),Deposit [keV]\n250,-150,0,1e6,2,3,75,1500\n0,0,0,1000,0,0,50,2000".to_owned(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16(&clean.replace(',', "\t"))])
    {
        assert_eq!(steps(&bytes).unwrap(), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn ambiguous_rows_are_rejected_with_their_line_number() {
    let semicolons = HEADER.replace(',', ";");
    for (content, words) in [
        (
            format!("{semicolons}\n0;0;0;1.200;0;0;0,5;1"),
            ":2: `0,5` has a comma, and `1.200` on line 2 a point",
        ),
        (
            format!("{HEADER}\n0,0,0,\"1,200\",0,0,1,1"),
            ":2: the comma in `1,200` may mark decimals or thousands",
        ),
        (format!("{HEADER}\n0,0,0,1,0,0,0,5,1"), ":2: the header names 8 columns"),
        (format!("{HEADER}\n{ROWS}#N/A,0,0,1,0,0,1,1"), ":4: `#N/A` under `x`"),
        (format!("{HEADER}\n#DIV/0!,0,0,1,0,0,1,1\n{ROWS}"), ":2: `#DIV/0!` under `x`"),
        (format!("# {HEADER}\n#YOK,0,0,1,0,0,1,1\n{ROWS}"), ":2: `#YOK` under `x`"),
        (
            format!("{semicolons}\n#ERROR 7;0;0;1;0;0;1;1"),
            "as many cells as the header is no comment",
        ),
        (format!("{HEADER}\n{ROWS}Total,,,,,,,3.5"), ":4: `Total` under `x`"),
        (
            format!("{}\n{ROWS}", HEADER.replacen('x', "x (ns)", 1)),
            "`x (ns)`: expected a length, found a time",
        ),
        (format!("{}\n{ROWS}", HEADER.replacen('x', "x [furlong]", 1)), "unknown unit `furlong`"),
        (format!("{}\n{ROWS}", HEADER.replacen('y', "X_mm", 1)), "`x` is there twice"),
        (format!("0,0,0,1,0,0,1,1\n{HEADER}\n{ROWS}"), "there is no header"),
    ] {
        assert_refused(steps(content), words);
    }
    assert_refused(steps(b"x (\xB5m),y\n1,2"), ":1: this is not UTF-8");
}

#[test]
fn the_ntuples_of_several_geant4_threads_may_be_concatenated() {
    let columns = "string name,double x [mm],double y (cm),float z,double end_x_mm,double end_y,double end_z,double beta";
    let header = format!(
        "#class tools::wcsv::ntuple\n#title a,b,c,d,e,f,g,h\n#separator 44\n#vector_separator 59\n#column {}\n",
        columns.replace(',', "\n#column ")
    );
    let read = |text: String| Step::read(&saved("steps.csv", text).0, &["name"]);
    let expected = [Step::new([0.25, -1.5, 1.0], [1.0, 2.0, 3.0], 0.75); 2];
    // The first threads had no event, and the second name starts like a comment.
    let joined = format!(
        "{}e-,250,-150,1,1e3,2,3,0.75\n{header}#2,250,-150,1,1e3,2,3,0.75\n{header}",
        header.repeat(20)
    );
    assert_eq!(read(joined.clone()).unwrap(), expected);
    assert_eq!(
        read(joined.replace(',', "\t").replace("separator 44", "separator 9")).unwrap(),
        expected
    );
    assert_refused(
        read(joined + &header.replace("[mm]", "[cm]")),
        ":278: this header lists other columns",
    );
}

#[test]
fn paths_from_windows_are_found_or_explained() {
    let (path, folder) =
        saved("my tables/eau salée.csv", "Wavelength (µm);Refractive index\n0,7;1,33\n0,3;1,36");
    let case = |file: &str, unit: &str| {
        let text = format!(
            "format = 1\nmaterial.water.table = {{ file = {file}{unit} }}\nlight.medium = 'water'\n\
             light.source.a = {{ type = 'point', position = [0, 0, 0], wavelength = '0.5µm', photons = 1 }}"
        );
        fs::write(folder.path().join("case.toml"), text).unwrap();
        Case::read(folder.path().join("case.toml"))
    };
    case(r"'.\my tables\eau salée.csv'", "").unwrap();
    case(&format!("'{}'", path.display()), "").unwrap();
    assert_refused(case(r"'C:\tables\water.csv'", ""), "on a Windows drive");
    assert_refused(case(r#""my tables\table.csv""#, ""), "use single quotes");
    assert_refused(case(r#""my tables\water.csv""#, ""), "in single quotes");
    assert_refused(case("'my tables/eau salée.csv'", ", unit = 'mm'"), "no column of lengths");
}

#[test]
fn a_row_that_cannot_be_interpolated_is_refused_with_its_line() {
    for (case, file, words) in [
        (
            "artery.toml",
            ("beat.dat", "A pulse\n0 0\n40 1\n40 2"),
            "beat.dat:4: the times must rise",
        ),
        ("artery.toml", ("beat.dat", "0 0\n40 inf"), "beat.dat:2: `flow_rate` is infinite"),
        ("lab.toml", ("led.dat", "0 1\ninf 0"), "led.dat:2: `angle` is infinite"),
    ] {
        assert_refused(case_with(case, file, &[]), words);
    }
}

#[test]
fn a_binary_format_that_is_no_table_is_refused_by_name() {
    assert_refused(Step::read(saved("steps.root", b"root\0\xff").0, &[]), "no .root file");
}

#[test]
fn a_mask_is_a_pattern() {
    let header =
        b"\x93NUMPY\x01\0\x3c\0{'descr': '|b1', 'fortran_order': False, 'shape': (1, 2), }\n";
    let read = |pixels: [u8; 2]| {
        let mask = ("mask.npy", [&header[..], &pixels].concat());
        case_with("lab.toml", mask, &["light.source.panel.pattern=mask.npy"])
    };
    assert!(read([0, 1]).is_ok() && read([0, 0]).is_err());
}
