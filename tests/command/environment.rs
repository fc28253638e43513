//! The command under MPI launchers and batch systems, and with an unwritable home folder.

use super::*;

const SHORT_RUN: &str = "flow.stop={steps=1}";
/// The variables that `srun -n4 --pty bash` leaves in its shell.
const SLURM_SHELL: &str = "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=40000";

/// Runs the command from a shell after these variable assignments, in which `$$` is the shell's
/// process ID.
fn run_after(dir: &CaseDir, assignments: &str) -> Outcome {
    let (run, mut shell) = (dir.command(&[SHORT_RUN, "--overwrite"]), Command::new("sh"));
    shell.current_dir(dir.path("")).args(["-c", &format!("{assignments} \"$@\"; exit $?"), "sh"]);
    // A process that detects a launcher then starts MPI as a singleton, without a daemon.
    shell.env("OMPI_MCA_ess_singleton_isolated", "1");
    Outcome::of(shell.arg(run.get_program()).args(run.get_args()))
}

#[test]
fn a_run_in_an_interactive_batch_shell_has_one_rank() {
    let dir = CaseDir::new(CHANNEL);
    for assignments in [
        SLURM_SHELL,
        &format!("{SLURM_SHELL} PMI_SIZE=4 PMI_RANK=0"),
        "SLURM_NTASKS=4 SLURM_PROCID=0",
        "OMPI_COMM_WORLD_SIZE=4 SCHLIEREN_MPI=off",
    ] {
        run_after(&dir, assignments).expect(0, &[]);
        assert_eq!(dir.number("ranks"), 1.0);
    }
}

#[test]
fn processes_under_a_launcher_refuse_to_run_as_independent_copies() {
    let dir = CaseDir::new(CHANNEL);
    let advice = if cfg!(feature = "mpi") { "MPI sees 1" } else { "--features mpi" };
    for assignments in [
        "OMPI_COMM_WORLD_SIZE=4",
        "PMI_SIZE=4",
        "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0",
        // These imitate launches from that shell: `mpirun`, `mpiexec`, and `srun` with or without a
        // script between.
        &format!("{SLURM_SHELL} OMPI_COMM_WORLD_SIZE=4"),
        &format!("{SLURM_SHELL} PMI_SIZE=4 MPI_LOCALNRANKS=4"),
        &format!("{SLURM_SHELL} SLURM_PROCID=1"),
        &format!("{SLURM_SHELL} SLURM_TASK_PID=$$"),
        &format!("export {SLURM_SHELL} SLURM_TASK_PID=$$; exec"),
    ] {
        run_after(&dir, assignments).expect(2, &["4 processes", advice]);
        assert!(!dir.path("out").exists());
    }
}

/// Not even root can make a file in /proc.
#[test]
fn an_unwritable_cache_is_reported_with_a_remedy() {
    let dir = CaseDir::new(CHANNEL);
    let stdout = run_after(&dir, "SCHLIEREN_CACHE=/proc").expect(0, &[]).stdout;
    assert!(
        stdout.contains("cannot write /proc") && stdout.contains("SCHLIEREN_CACHE"),
        "{stdout}"
    );

    // Other drivers need no cache, so their devices hide the failure of pocl.
    let devices = schlieren::device::list().unwrap();
    let is_pocl = devices.iter().all(|device| device.platform == "Portable Computing Language");
    for (assignment, cause) in [
        ("HOME=/proc", "/proc/.cache/pocl"),
        ("XDG_CACHE_HOME=/proc", "/proc/pocl"),
        ("POCL_CACHE_DIR=/proc", "write /proc:"),
        ("POCL_CACHE_DIR=", "is empty"),
    ] {
        let assignments = format!("unset XDG_CACHE_HOME POCL_CACHE_DIR; {assignment}");
        let stderr = run_after(&dir, &assignments).stderr;
        assert!(!stderr.contains("install"), "{stderr}");
        assert!(
            !is_pocl || stderr.contains(cause) && stderr.contains("Set POCL_CACHE_DIR"),
            "{stderr}"
        );
    }
    run_after(&dir, "HOME=/proc POCL_CACHE_DIR=$PWD/cache").expect(0, &[]);
}
