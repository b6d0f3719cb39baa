//! The views of the web app: timelines, trees to unfold, and pages of faults.
