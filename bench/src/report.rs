//! The figures, and how far each is from its target.

use std::time::Duration;

#[derive(Default)]
pub struct Report {
    /// Each line that has a target, with how many times better than that it is.
    judged: Vec<(f64, String)>,
}

impl Report {
    pub fn note(&mut self, work: &str, figure: &str) {
        println!("{work:<62} {figure}");
    }

    fn judge(&mut self, work: &str, figure: &str, margin: f64) {
        let line = format!("{work:<62} {figure}{}", if margin < 1.0 { "  MISSED" } else { "" });
        println!("{line}");
        self.judged.push((margin, line));
    }

    pub fn rate(&mut self, work: &str, rate: f64) {
        self.note(work, &format!("{rate:.0}/s"));
    }

    /// `baseline` is its name and its rate.
    pub fn ratio(&mut self, work: &str, rate: f64, baseline: (&str, f64), target: f64) {
        let ratio = rate / baseline.1;
        self.judge(
            work,
            &format!("{rate:.0}/s, {ratio:.2}x {} at {:.0}/s (target {target:.2}x)", baseline.0, baseline.1),
            ratio / target,
        );
    }

    pub fn at_least(&mut self, work: &str, rate: f64, target: f64) {
        self.judge(work, &format!("{rate:.0}/s (target {target:.0}/s)"), rate / target);
    }

    pub fn at_most(&mut self, work: &str, value: f64, target: f64, unit: &str) {
        self.judge(work, &format!("{value:.2} {unit} (target {target} {unit})"), target / value);
    }

    pub fn within(&mut self, work: &str, time: Duration, target_millis: f64) {
        self.at_most(work, time.as_secs_f64() * 1000.0, target_millis, "ms");
    }

    pub fn print_by_distance(mut self) {
        self.judged.sort_by(|a, b| a.0.total_cmp(&b.0));
        println!("\nBy distance from the target, worst first:");
        self.judged.iter().for_each(|(margin, line)| println!("{margin:>7.2}  {line}"));
    }
}

pub fn percentile<T: Copy + PartialOrd + Default>(values: &[T], percent: usize) -> T {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    sorted.get(sorted.len() * percent / 100).or(sorted.last()).copied().unwrap_or_default()
}

pub fn median<T: Copy + PartialOrd + Default>(values: &[T]) -> T {
    percentile(values, 50)
}

pub fn per_second(count: usize, time: Duration) -> f64 {
    count as f64 / time.as_secs_f64()
}
