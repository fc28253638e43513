//! Programs, the program cache, and the headers that come with the crate.

use std::fs;

use schlieren::schedule::WorkQueue;

use super::*;

#[test]
fn a_build_error_names_the_file_and_the_line() {
    let source = Source::new().define("N", 3).file(("good.cl", "int one(void) { return 1; }\n\n"));
    let source = source
        .file(("physics/bad.cl", "kernel void k(global int *out) {\n\n    *out = undeclared;\n}"));
    let error = Program::build(&device(), &source).unwrap_err();
    assert!(
        matches!(error, Error::Build(_)) && error.to_string().contains("physics/bad.cl:3"),
        "{error}"
    );
}

#[test]
fn philox_matches_the_known_answer_tests_of_random123() {
    let kernel = "#include <schlieren/random.cl>
    kernel void draw(global uint4 *counters, global const uint2 *keys) {
        counters[get_global_id(0)] = philox(counters[get_global_id(0)], keys[get_global_id(0)]);
    }";
    let device = device();
    let source = Source::new().file(("draw.cl", kernel));
    // The known answers of the Random123 library: zeros, ones, and the digits of pi.
    let counters = [[0u32; 4], [u32::MAX; 4], [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344]];
    let counters = Buffer::from_slice(&device, "counters", &counters).unwrap();
    let keys =
        Buffer::from_slice(&device, "keys", &[[0u32; 2], [u32::MAX; 2], [0xa4093822, 0x299f31d0]])
            .unwrap();
    let launch =
        Launch::new(&Program::build(&device, &source).unwrap(), "draw", Range::linear(3, 1));
    // SAFETY: three work-items touch the three elements of each buffer.
    unsafe { launch.buffer(&counters).buffer(&keys).task() }.unwrap().run().unwrap();
    let expected = [
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    assert_eq!(counters.to_vec().unwrap(), expected);
}

#[test]
fn random_streams_have_the_right_moments_and_uncorrelated_draws() {
    let device = device();
    let text = "#include <schlieren/random.cl>
    #include <schlieren/random.cl>
    kernel void draw(global float4 *out) {
        Random random = random_stream(9, get_global_id(0));
        const float first = random_uniform(&random), second = random_uniform(&random);
        out[get_global_id(0)] = (float4)(first, second, random_gaussian(&random), 0);
    }";
    let out = poisoned::<[f32; 4]>(&device, 40_000);
    run(Launch::new(&build(&device, text), "draw", Range::linear(40_000, 64)).buffer(&out));
    let draws = out.to_vec().unwrap();
    let mean = |of: fn(&[f32; 4]) -> f32| draws.iter().map(|d| f64::from(of(d))).sum::<f64>() / 4e4;
    // Each tolerance is four standard errors.
    assert_near("mean", mean(|d| d[0]), 0.5, 0.006);
    assert_near("two draws", mean(|d| d[0] * d[1]), 0.25, 0.0045);
    assert_near("variance", mean(|d| d[2] * d[2]), 1.0, 0.03);
}

fn answer(device: &Device, source: &Source) -> (i32, bool) {
    let (program, out) = (Program::build(device, source).unwrap(), poisoned(device, 1));
    run(Launch::new(&program, "answer", Range::linear(1, 1)).buffer(&out));
    (out.to_vec().unwrap()[0], program.is_from_cache())
}

#[test]
fn includes_defines_and_options_reach_the_compiler() {
    let (folder, device) = (tempfile::tempdir().unwrap(), device());
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("lib")).unwrap();
    write("lib/tens.cl", "#pragma once\n#include \"tens.cl\"\nint tens(void) { return 20; }");
    let main = "#include \"lib/tens.cl\"\n#include <tens.cl>\n#include \"given.cl\"\n/*\n#include \"a\"\n*/\n#if 0\n#include \"b\"\n#endif\n";
    write(
        "main.cl",
        &format!("{main}kernel void answer(global int *out) {{ *out = A + tens() + B + C; }}"),
    );
    let source = Source::new()
        .define("A", 1)
        .header(("given.cl", "#define B 300"))
        .include_folder(folder.path().join("lib"));
    let read = || source.clone().read(folder.path().join("main.cl")).unwrap();
    assert_eq!(answer(&device, &read().option("-DC=4000")).0, 4321);
    assert_refused(Program::build(&device, &read()), "main.cl:10");
    write("lib/tens.cl", "\n#include \"lost.cl\"");
    assert_refused(Program::build(&device, &read()), "tens.cl:2");
    assert_refused(Program::build(&device, &read().option("-I lib")), "include_folder");
}

#[test]
fn the_cache_key_includes_headers_and_options_and_a_damaged_entry_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let text = "#include \"a.cl\"\nkernel void answer(global int *out) { *out = A + B; }";
    let in_new_run = |header: &str, option: &str| {
        let device = device();
        device.set_cache(Some(folder.path()));
        answer(
            &device,
            &Source::new().header(("a.cl", header)).file(("main.cl", text)).option(option),
        )
    };
    assert_eq!(in_new_run("#define A 1", "-DB=10"), (11, false));
    assert_eq!(in_new_run("#define A 1", "-DB=10"), (11, true));
    let entries: Vec<_> =
        fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()).collect();
    let (whole, [entry]) = (fs::read(&entries[0]).unwrap(), &entries[..]) else {
        panic!("{entries:?}")
    };
    let mut flipped = whole.clone();
    flipped[whole.len() - 40] ^= 4;
    for damaged in [&whole[..whole.len() / 2], &flipped, &[]] {
        fs::write(entry, damaged).unwrap();
        assert_eq!(in_new_run("#define A 1", "-DB=10"), (11, false));
        assert_eq!(in_new_run("#define A 1", "-DB=10"), (11, true));
    }
    assert_eq!(in_new_run("#define A 2", "-DB=10"), (12, false));
    assert_eq!(in_new_run("#define A 1", "-DB=20"), (21, false));
}

#[test]
fn small_work_queues_feed_themselves_and_report_an_overflow() {
    let device = device();
    let text = "#include <schlieren/queue.cl>
    kernel void plant(QUEUE_OUTPUT(uint, nodes)) { QUEUE_PUSH(nodes, 1); }
    kernel void grow(QUEUE_INPUT(uint, nodes), QUEUE_OUTPUT(uint, children), global uint *seen) {
        for (uint n; (n = QUEUE_TAKE(nodes)) < QUEUE_LENGTH(nodes);) {
            seen[nodes[n]] = nodes[n];
            for (uint k = 0; k < 2 && nodes[n] < 128; k++) QUEUE_PUSH(children, 2 * nodes[n] + k);
        }
    }";
    let (program, seen) = (build(&device, text), poisoned::<u32>(&device, 256));
    let tree = |capacity| {
        let queue = WorkQueue::<u32>::new(&device, "nodes", capacity)?;
        queue
            .round(task(Launch::new(&program, "plant", Range::linear(1, 1)).produce(&queue))?)
            .run(1)?;
        assert_eq!(queue.items()?, [1]);
        let grow =
            Launch::new(&program, "grow", Range::linear(32, 8)).consume(&queue).produce(&queue);
        queue.drain(task(grow.buffer(&seen))?).run(1)
    };
    tree(128).unwrap();
    assert_eq!(seen.to_vec().unwrap()[1..], (1..256).collect::<Vec<_>>());
    assert_refused(tree(100), "room for 100 items, and 28 more");
}
