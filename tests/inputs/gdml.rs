//! GDML files as people and programs write them, and those that must be refused.

use schlieren::gdml::Gdml;
use schlieren::photon::Surface;

use super::*;
use crate::common::gdml;

const CUBE: &str = r#"<box name="cube" x="10" y="10" z="10"/>"#;
const BLOCK: &str =
    r#"<volume name="block"><materialref ref="glass"/><solidref ref="cube"/></volume>"#;
const PLACED: &str = r#"<physvol><volumeref ref="block"/></physvol>"#;

fn read(text: impl AsRef<[u8]>) -> schlieren::Result<Gdml> {
    let (path, _folder) = saved("detector.gdml", text);
    Gdml::read(path)
}

fn with_entities(entities: &str, sections: [&str; 4]) -> String {
    gdml(sections).replace("<gdml>", &format!("<!DOCTYPE gdml [{entities}]><gdml>"))
}

/// The middles of a volume's placements, in millimetres.
fn middles(detector: &Gdml, volume: usize) -> Vec<[f64; 3]> {
    let volume = &detector.volumes()[volume];
    let placed = volume.placements().iter().map(|own| volume.shape().transformed(&own.transform()));
    placed.map(|own| own.bounds().center().map(|own| (1e9 * own).round() / 1e6)).collect()
}

#[test]
fn a_loop_places_one_stored_volume_by_a_matrix_and_by_expressions() {
    let define = r#"<variable name="i" value="0"/><quantity name="pitch" type="length" value="2" unit="cm"/>
        <matrix name="heights" coldim="1" values="5 7*um 1*m"/>"#;
    let row = r#"<loop for="i" from="1" to="3" step="1"><physvol name="cell[i]" copynumber="10*i">
        <volumeref ref="block0x7f3a10"/><position name="p" x="(i-2)*pitch" z="heights[i]"/></physvol></loop>"#;
    let detector =
        read(gdml([define, CUBE, &BLOCK.replace("block", "block0x7f3a10"), row])).unwrap();
    assert_eq!(middles(&detector, 1), [[-20.0, 0.0, 5.0], [0.0, 0.0, 0.007], [20.0, 0.0, 1000.0]]);
    let [_, block] = detector.volumes() else { panic!("the block is stored again") };
    let last = &block.placements()[2];
    assert_eq!((block.name(), last.channel()), ("block", 2));
    assert!(last.path().ends_with("/cell_2:30"), "{}", last.path());
}

#[test]
fn a_volume_is_turned_by_the_inverse_of_its_rotation_and_an_operand_by_that_itself() {
    let pair = r#"<box name="dot" x="2" y="2" z="2"/><box name="rod" x="40" y="2" z="2"/>
        <union name="arm"><first ref="dot"/><second ref="rod"/><position name="p" x="19"/></union>
        <union name="cube"><first ref="dot"/><second ref="arm"/><rotation name="r" z="90" unit="deg"/></union>"#;
    assert_eq!(middles(&read(gdml(["", pair, BLOCK, PLACED])).unwrap(), 1), [[0.0, 19.0, 0.0]]);
    let turned = PLACED.replace("/>", r#"/><rotation name="r" z="pi/2"/>"#);
    assert_eq!(middles(&read(gdml(["", pair, BLOCK, &turned])).unwrap(), 1), [[19.0, 0.0, 0.0]]);
}

#[test]
fn a_file_reads_the_same_in_each_encoding_and_with_each_line_end() {
    let placed = PLACED.replace("/>", "/><!-- 5 µm -->\n<position name='p' x = ' 5 * um '/>");
    let text = gdml(["", CUBE, BLOCK, &placed]);
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let latin1 = Vec::from_iter(text.chars().map(|own| own as u8));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [utf16.collect(), latin1, windows.into_bytes()] {
        assert_eq!(middles(&read(bytes).unwrap(), 1), [[0.005, 0.0, 0.0]]);
    }
}

#[test]
fn an_entity_names_a_file_beside_the_detector_and_nothing_else() {
    let text = |file| {
        with_entities(
            &format!(r#"<!ENTITY solids SYSTEM "{file}">"#),
            ["", "&solids;", BLOCK, PLACED],
        )
    };
    let (path, folder) = saved("inner/detector.gdml", text("solids.xml"));
    assert_refused(Gdml::read(&path), "solids.xml");
    fs::write(path.with_file_name("solids.xml"), CUBE).unwrap();
    assert_eq!(Gdml::read(&path).unwrap().files().len(), 2);
    fs::write(path.with_file_name("solids.xml"), format!("\n\n{}", CUBE.replace("10", "ten")))
        .unwrap();
    assert_refused(Gdml::read(&path), "solids.xml:3: box `cube`");

    let outside = folder.path().join("solids.xml");
    fs::write(&outside, CUBE).unwrap();
    for file in ["../solids.xml", outside.to_str().unwrap(), "http://example.invalid/solids.xml"] {
        fs::write(&path, text(file)).unwrap();
        assert_refused(Gdml::read(&path), "no file in the GDML file's folder");
    }
}

#[test]
fn what_would_not_end_is_refused_at_its_limit() {
    let doubled = (1..40).map(|n| format!(r#"<!ENTITY e{n} "&e{0};&e{0};">"#, n - 1));
    let bomb = String::from_iter(doubled) + r#"<!ENTITY e0 " "><!ENTITY ring "&ring;">"#;
    for entity in ["&e39;", "&ring;"] {
        assert_refused(
            read(with_entities(&bomb, [entity, "", "", ""])),
            "nested more than 16 deep",
        );
    }
    assert_refused(read(with_entities(&bomb, [&"&e15;".repeat(2), "", "", ""])), "100000 times");
    let endless = r#"<variable name="i"/><loop for="i" from="1" to="1e12" step="1"/>"#;
    assert_refused(read(gdml([endless, "", "", ""])), "at most 10000000 passes");
    let long = format!(
        r#"<loop for="i" from="1" to="1e5"><remark text="{}"/></loop>"#,
        "a".repeat(1 << 20)
    );
    assert_refused(read(gdml([&long, "", "", ""])), "a long one counts as several");
    assert_refused(read(gdml([&"<loop>".repeat(100), "", "", ""])), "nested at most 64 deep");

    let nested = |copies: usize, levels| {
        let level = |n: usize| {
            let inner = PLACED.replace("block", &format!("v{}", n - 1)).repeat(copies);
            BLOCK.replace("block", &format!("v{n}")).replace("</volume>", &(inner + "</volume>"))
        };
        BLOCK.replace("block", "v0") + &String::from_iter((1..levels).map(level))
    };
    assert_refused(read(gdml(["", CUBE, &nested(1, 100), ""])), "nested at most 64 deep");
    assert_refused(read(gdml(["", CUBE, &nested(10, 20), ""])), "more than 1000000 volumes");
}

#[test]
fn a_fault_is_refused_with_its_line_and_its_name() {
    for (solid, words) in [
        (CUBE.replace("x=\"10", "x=\"10mm"), "detector.gdml:9: box `cube`"),
        (CUBE.replace("/>", r#" lunit="deg"/>"#), "must be a unit of length"),
        (CUBE.replace("x=\"10", "x=\"-1"), "detector.gdml:9: box `cube`"),
        (CUBE.replace("box", "teapot"), "teapot `cube`: this kind of solid is not supported"),
        (CUBE.replace("cube", "cuve"), "detector.gdml:11: solidref: no solid `cube`"),
        (CUBE.replace("/>", ">"), "</solids> does not close the <box>"),
    ] {
        assert_refused(read(gdml(["", &solid, BLOCK, PLACED])), words);
    }
    assert_refused(read(&gdml(["", CUBE, BLOCK, PLACED])[..400]), "detector.gdml:");
    assert_refused(read(""), "no GDML file");
    let with_old_line_ends = gdml(["", "", BLOCK, PLACED]).replace('\n', "\r");
    assert_refused(read(with_old_line_ends), "detector.gdml:11:");
}

#[test]
fn only_the_first_of_many_faults_cost_a_hint_or_a_warning() {
    let many = |text: &str| format!(r#"<loop for="i" from="1" to="200">{text}</loop>"#);
    let broken = many(r#"<union name="u[i]"><first ref="cuve"/><second ref="cube"/></union>"#);
    let message = |solid| {
        let sections = ["", &format!("{CUBE}{broken}"), &BLOCK.replace("cube", solid), PLACED];
        read(gdml(sections)).unwrap_err().to_string()
    };
    assert!(message("u_0").ends_with("did you mean `cube`?"));
    assert!(message("u_199").ends_with("no solid `cuve` is defined before it"));

    let apart = r#"<intersection name="none"><first ref="cube"/><second ref="cube"/><position name="p" x="99"/></intersection>"#;
    let [volumes, placed] =
        [BLOCK, PLACED].map(|own| many(&own.replace("block", "v[i]").replace("cube", "none")));
    let scene = read(gdml(["", &format!("{CUBE}{apart}"), &volumes, &placed])).unwrap().scene();
    let warnings = format!("{scene:?}");
    assert!(warnings.contains("`v_99`") && !warnings.contains("`v_100`"));
}

#[test]
fn paths_that_would_fill_the_memory_are_refused() {
    let inner = format!(r#"<loop for="i" from="1" to="2000">{PLACED}</loop></volume>"#);
    let row = BLOCK.replace("block", "row").replace("</volume>", &inner);
    let placed =
        format!(r#"<physvol name="{}"><volumeref ref="row"/></physvol>"#, "a".repeat(1 << 20));
    assert_refused(read(gdml(["", CUBE, &format!("{BLOCK}{row}"), &placed])), "more than 1 GB");
}

#[test]
fn a_look_up_table_surface_is_refused_unless_it_is_replaced() {
    let surface = r#"<opticalsurface name="tyvek" model="LUT" finish="etchedtyvekair" type="dielectric_LUT"/>"#;
    let skin = r#"<skinsurface name="wrap" surfaceproperty="tyvek"><volumeref ref="block"/></skinsurface>"#;
    let detector =
        read(gdml(["", &(CUBE.to_owned() + surface), &(BLOCK.to_owned() + skin), PLACED])).unwrap();
    assert_refused(detector.scene(), "detector.gdml:9: surface `tyvek`");
    assert_refused(detector.scene(), "etchedtyvekair");
    for name in ["tyvek", "wrap"] {
        assert!(
            detector
                .clone()
                .with_surface(name, Surface::new("own").metal())
                .unwrap()
                .scene()
                .is_ok()
        );
    }
    assert_refused(detector.with_surface("tyvec", Surface::new("own")), "`tyvek`");
}

#[test]
fn the_names_of_geant4_10_give_the_scintillator_of_geant4_11() {
    let scintillator = |names: [&str; 7]| {
        let define = r#"<matrix name="m0" coldim="2" values="2*eV 1 3*eV 2"/><matrix name="m1" coldim="2" values="3*eV 1 4*eV 0"/>
            <matrix name="m2" coldim="1" values="2*ns"/><matrix name="m3" coldim="1" values="40*ns"/><matrix name="m4" coldim="1" values="0.5*ns"/>
            <matrix name="m5" coldim="1" values="0.75"/><matrix name="m6" coldim="1" values="0.25"/><matrix name="m7" coldim="1" values="10/keV"/>"#;
        let all = names.into_iter().chain(["SCINTILLATIONYIELD"]).enumerate();
        let properties = all.map(|(n, name)| format!(r#"<property name="{name}" ref="m{n}"/>"#));
        let glass = r#"<material name="glass">"#;
        let text = gdml([define, "", "", ""])
            .replace(glass, &(glass.to_owned() + &String::from_iter(properties)));
        read(text).unwrap().material("glass").unwrap()
    };
    let old = scintillator([
        "FASTCOMPONENT",
        "SLOWCOMPONENT",
        "FASTTIMECONSTANT",
        "SLOWTIMECONSTANT",
        "FASTSCINTILLATIONRISETIME",
        "YIELDRATIO",
        "UNUSED",
    ]);
    let new = [
        "COMPONENT1",
        "COMPONENT2",
        "TIMECONSTANT1",
        "TIMECONSTANT2",
        "RISETIME1",
        "YIELD1",
        "YIELD2",
    ]
    .map(|own| format!("SCINTILLATION{own}"));
    assert!(old.scintillates());
    assert_eq!(old, scintillator(new.each_ref().map(String::as_str)));
}

#[test]
fn a_loop_leaves_its_variable_at_its_last_value_and_does_not_count_down() {
    let placed = PLACED.replace("/>", r#"/><position name="p" x="30*i" y=""/>"#);
    let row = format!(
        r#"<loop for="i" from="1" to="4" step="2"/><loop for="i" from="3" to="0" step="-1">{placed}</loop>{placed}"#
    );
    let detector = read(gdml([
        r#"<variable name="i" value="0"/><constant name="b" value="2*tesla/kilovolt"/>"#,
        CUBE,
        BLOCK,
        &row,
    ]));
    assert_eq!(middles(&detector.unwrap(), 1), [[90.0, 0.0, 0.0]]);
}

#[test]
fn a_polycone_is_divided_at_its_planes_and_equal_copies_are_stored_once() {
    let cone = r#"<polycone name="cone" deltaphi="twopi"><zplane z="-100" rmax="9"/><zplane z="-80" rmax="9"/><zplane z="100" rmax="20"/></polycone>"#;
    let mother = |solid: &str, row: &str| {
        let volume = format!(
            r#"{BLOCK}<volume name="mother"><materialref ref="air"/><solidref ref="{solid}"/>{row}</volume>"#
        );
        read(gdml([
            r#"<variable name="i"/>"#,
            &(CUBE.to_owned() + cone),
            &volume,
            &PLACED.replace("block", "mother"),
        ]))
    };
    let division =
        r#"<divisionvol axis="kZAxis" number="2"><volumeref ref="block"/></divisionvol>"#;
    let detector = mother("cone", division).unwrap();
    assert_eq!([2, 3].map(|own| middles(&detector, own)[0][2]), [-90.0, 10.0]);
    assert_refused(mother("cone", &division.replace('2', "3")), "its `number` must be 2");

    let row = r#"<paramvol><volumeref ref="block"/><parameterised_position_size><loop for="i" from="1" to="50"><parameters>
        <position name="p" z="3*i"/><polyhedra_dimensions numSide="4" openPhi="twopi"><zplane z="0" rmax="2"/><zplane z="1" rmax="2"/></polyhedra_dimensions>
        </parameters></loop></parameterised_position_size></paramvol>"#;
    let detector = mother("hall", row).unwrap();
    let [_, _, copies] = detector.volumes() else { panic!("the copies are stored apart") };
    // In a parameterised row Geant4 takes the radii to the corners.
    assert_near("corner", copies.shape().bounds().max[0], 2e-3, 1e-15);
    assert_eq!(copies.placements().len(), 50);
}

#[test]
fn names_lose_only_their_addresses_and_one_that_is_ambiguous_is_refused() {
    for (written, name) in
        [("tank0x7f3a10_1", "tank"), ("bar10x1c", "bar1"), ("tile_10x20", "tile_10x20")]
    {
        let [volume, placed] = [BLOCK, PLACED].map(|own| own.replace("block", written));
        assert_eq!(read(gdml(["", CUBE, &volume, &placed])).unwrap().volumes()[1].name(), name);
    }
    let twins =
        gdml(["", "", "", ""]).replace("steel", "glass0x2b").replace("\"glass\"", "\"glass0x1a\"");
    let detector = read(twins).unwrap();
    assert_refused(detector.material("glass"), "`glass0x2b` or `glass0x1a`");
    assert!(detector.material("glass0x2b").unwrap().is_opaque());
}

#[test]
fn solids_that_would_fill_the_memory_are_refused() {
    let node = r#"<loop for="i" from="1" to="2"><multiUnionNode><solid ref="cube"/></multiUnionNode></loop>"#;
    let doubled = (0..11).map(|n| {
        let first = if n == 0 { "few".to_owned() } else { format!("s{}", n - 1) };
        let tag = ["union", "subtraction"][n % 2];
        format!(r#"<{tag} name="s{n}"><first ref="{first}"/><second ref="{first}"/></{tag}>"#)
    });
    let solids = format!(
        r#"{CUBE}<multiUnion name="few">{node}</multiUnion>{}<loop for="i" from="1" to="1e5"><scaledSolid name="big[i]"><solidref ref="s10"/></scaledSolid></loop>"#,
        String::from_iter(doubled)
    );
    assert_refused(
        read(gdml([r#"<variable name="i"/>"#, &solids, "", ""])),
        "at most 10000000 shapes",
    );
}
