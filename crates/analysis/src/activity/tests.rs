use heft_query::browse::IndexedProfile;

use super::*;
use crate::fixtures::Program;

/// For four seconds: a leak of 100 kB/s through two callers, churn of 5 MB/s, and 1 MB that is held in the third second.
fn service() -> IndexedProfile {
    let (mut program, mut table) = (Program::new(), None);
    program.run(4000, |program| {
        program.allocate("main;login;leak", 75);
        program.allocate("main;logout;leak", 25);
        let scratch = program.allocate("main;churn", 5000);
        program.free([scratch]);
        match program.now {
            2100 => table = Some(program.allocate("main;table", 1_000_000)),
            2900 => program.free(table.take()),
            _ => {}
        }
    });
    IndexedProfile::new(program.exit())
}

fn ask(profile: &IndexedProfile, at: Moment, listing: Listing) -> Activity {
    Activity::new(profile, &Question { at, window: Duration::from_secs(2), pid: None, listing, buckets: 4 }, false)
        .unwrap()
}

fn line(function: &str) -> Name {
    Name::Line { function: function.into(), source: None, library: Some("[unknown]".into()) }
}

fn figures(rows: &[Row], function: &str) -> [f64; 4] {
    let row = rows.iter().find(|row| row.name == line(function)).unwrap();
    [Column::Live, Column::Growth, Column::Allocated, Column::Allocations]
        .map(|column| row.figures.get(column).unwrap())
}

#[test]
fn rates_are_averages_over_the_window_or_what_there_is_of_it() {
    let (profile, seconds) = (service(), Duration::from_secs);
    let late = ask(&profile, Moment::Time(seconds(3)), Listing::Sites);
    assert_eq!(figures(&late.rows, "leak"), [300_000.0, 100_000.0, 100_000.0, 2000.0]);
    assert_eq!(figures(&late.rows, "churn"), [0.0, 0.0, 5_000_000.0, 1000.0]);
    assert_eq!(figures(&late.rows, "table"), [0.0, 0.0, 500_000.0, 0.5]);
    let early = ask(&profile, Moment::Time(seconds(1)), Listing::Sites);
    assert_eq!(early.window, Some(seconds(1)));
    assert_eq!(figures(&early.rows, "leak"), [100_000.0, 100_000.0, 100_000.0, 2000.0]);
    let end = ask(&profile, Moment::End, Listing::Processes);
    assert_eq!(
        [Column::Live, Column::Growth].map(|it| end.rows[0].figures.get(it)),
        [Some(400_000.0), Some(100_000.0)]
    );
    let peak = ask(&profile, Moment::Peak, Listing::Sites);
    assert_eq!((peak.time, peak.bucket()), (Some(Duration::from_millis(2900)), 2));
    assert_eq!(figures(&peak.rows, "table"), [1_000_000.0, 500_000.0, 500_000.0, 0.5]);
}

#[test]
fn a_process_that_peaks_in_its_first_millisecond_is_running_at_the_peak() {
    let mut program = Program::new();
    program.wait(15);
    program.allocate("main", 1000);
    let mut profile = program.exit();
    profile.processes[heft_model::ProcessId(0)].started = Duration::from_micros(15_300);
    let peak = ask(&IndexedProfile::new(profile), Moment::Peak, Listing::Processes);
    assert_eq!((peak.time, peak.rows[0].is_absent), (Some(Duration::from_millis(15)), false));
}

#[test]
fn callers_share_out_their_site() {
    let activity = ask(&service(), Moment::Time(Duration::from_secs(3)), Listing::Callers(line("leak")));
    let [site] = &activity.rows[..] else { panic!("{:?}", activity.rows) };
    assert_eq!(figures(&site.callers, "login"), [225_000.0, 75_000.0, 75_000.0, 1000.0]);
    assert_eq!(figures(&site.callers, "logout"), [75_000.0, 25_000.0, 25_000.0, 1000.0]);
    assert_eq!(figures(&site.callers[0].callers, "main")[0], 225_000.0);
}

#[test]
fn the_outline_has_the_peak_whether_or_not_it_reads_the_events() {
    let profile = service();
    let peak = ask(&profile, Moment::Peak, Listing::Sites);
    assert_eq!(peak.heap.values[2] as f64, peak.total.get(Column::Live).unwrap());
    assert!(peak.heap.values[1] < 300_000, "{:?}", peak.heap);
    let grid = Grid { start: 0, step: 10_000_000, count: 400 };
    let exact = profile.heap_tracks(&[Lane::All], grid).unwrap().1.remove(0).highest;
    for pids in [vec![], vec![1]] {
        assert_eq!(profile.heap_outline(&Selection { pids, ..Selection::default() }, grid).unwrap(), exact);
    }
}
