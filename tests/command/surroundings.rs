//! Launchers, and homes that cannot be written.

use super::*;

const BRIEF: &str = "flow.stop={steps=1}";
/// What `srun -n4 --pty bash` leaves in its shell.
const SLURM_SHELL: &str = "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 SLURM_PTY_PORT=40000";

/// A run after assignments in a shell, whose process is `$$`.
fn run_after(desk: &Desk, assignments: &str) -> Outcome {
    let (own, mut shell) = (desk.command(&[BRIEF, "--overwrite"]), Command::new("sh"));
    shell.current_dir(desk.path("")).args(["-c", &format!("{assignments} \"$@\"; exit $?"), "sh"]);
    // A process that takes itself for a rank then starts MPI alone, without a daemon.
    shell.env("OMPI_MCA_ess_singleton_isolated", "1");
    Outcome::of(shell.arg(own.get_program()).args(own.get_args()))
}

#[test]
fn a_run_in_a_shell_of_a_batch_system_is_alone() {
    let desk = Desk::with(CHANNEL);
    for assignments in [
        SLURM_SHELL,
        &format!("{SLURM_SHELL} PMI_SIZE=4 PMI_RANK=0"),
        "SLURM_NTASKS=4 SLURM_PROCID=0",
        "OMPI_COMM_WORLD_SIZE=4 SCHLIEREN_MPI=off",
    ] {
        run_after(&desk, assignments).expect(0, &[]);
        assert_eq!(desk.number("ranks"), 1.0);
    }
}

#[test]
fn copies_under_a_launcher_never_run_alone() {
    let desk = Desk::with(CHANNEL);
    let advice = if cfg!(feature = "mpi") { "MPI sees 1" } else { "--features mpi" };
    for assignments in [
        "OMPI_COMM_WORLD_SIZE=4",
        "PMI_SIZE=4",
        "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0",
        // From that shell: `mpirun`, `mpiexec`, and `srun` with or without a script between.
        &format!("{SLURM_SHELL} OMPI_COMM_WORLD_SIZE=4"),
        &format!("{SLURM_SHELL} PMI_SIZE=4 MPI_LOCALNRANKS=4"),
        &format!("{SLURM_SHELL} SLURM_PROCID=1"),
        &format!("{SLURM_SHELL} SLURM_TASK_PID=$$"),
        &format!("export {SLURM_SHELL} SLURM_TASK_PID=$$; exec"),
    ] {
        run_after(&desk, assignments).expect(2, &["4 processes", advice]);
        assert!(!desk.path("out").exists());
    }
}

/// Not even root can make a file in /proc.
#[test]
fn a_cache_that_cannot_be_written_is_named_with_its_cure() {
    let desk = Desk::with(CHANNEL);
    let said = run_after(&desk, "SCHLIEREN_CACHE=/proc").expect(0, &[]).said;
    assert!(said.contains("cannot write /proc") && said.contains("SCHLIEREN_CACHE"), "{said}");

    // Other drivers do without a cache, and so hide a pocl that has none.
    let devices = schlieren::device::list().unwrap();
    let is_pocl = devices.iter().all(|device| device.platform == "Portable Computing Language");
    for (assignment, cause) in [
        ("HOME=/proc", "/proc/.cache/pocl"),
        ("XDG_CACHE_HOME=/proc", "/proc/pocl"),
        ("POCL_CACHE_DIR=/proc", "write /proc:"),
        ("POCL_CACHE_DIR=", "is empty"),
    ] {
        let assignments = format!("unset XDG_CACHE_HOME POCL_CACHE_DIR; {assignment}");
        let errors = run_after(&desk, &assignments).errors;
        assert!(!errors.contains("install"), "{errors}");
        assert!(
            !is_pocl || errors.contains(cause) && errors.contains("Set POCL_CACHE_DIR"),
            "{errors}"
        );
    }
    run_after(&desk, "HOME=/proc POCL_CACHE_DIR=$PWD/cache").expect(0, &[]);
}
