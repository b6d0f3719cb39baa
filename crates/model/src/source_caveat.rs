//! What the recorder or an importer knows to be missing from a profile.

use crate::Profile;

/// A caveat that comes with a profile, whatever is asked of it.
///
/// It carries its own words, because a file may be read by a release that does not know its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceCaveat {
    /// Lower-case words joined by hyphens. Scripts match on it, and `docs/caveats.md` lists it.
    pub id: String,
    /// The whole sentence, which ends with the remedy if there is one.
    pub text: String,
    pub remedy: Option<String>,
    pub figures: Vec<(String, u64)>,
    /// A whole heap may be missing, so no figure of the heap can be trusted.
    pub voids_heap: bool,
}

impl SourceCaveat {
    /// The id of a warning that was stored as text alone.
    pub const UNTYPED: &str = "recorded-warning";

    pub fn new(id: &str, problem: impl Into<String>) -> Self {
        Self { id: id.into(), text: problem.into(), remedy: None, figures: Vec::new(), voids_heap: false }
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        let remedy = remedy.into();
        Self { text: format!("{}; {remedy}", self.text), remedy: Some(remedy), ..self }
    }

    pub fn with_figure(mut self, name: &str, value: u64) -> Self {
        self.figures.push((name.into(), value));
        self
    }

    pub fn voiding_heap(self) -> Self {
        Self { voids_heap: true, ..self }
    }
}

impl Profile {
    /// Its text also goes to [`crate::Run::warnings`]. Assigning to `history` afterwards would leave only that text.
    #[doc(hidden)]
    pub fn add_caveat(&mut self, caveat: SourceCaveat) {
        let index = self.run.warnings.len();
        self.run.warnings.push(caveat.text.clone());
        self.supplement_mut().caveats.insert(index, caveat);
    }

    /// For those that no longer apply.
    #[doc(hidden)]
    pub fn remove_caveats(&mut self, is_removed: impl Fn(&SourceCaveat) -> bool) {
        let kept = Vec::from_iter(self.source_caveats().filter(|caveat| !is_removed(caveat)));
        if kept.len() < self.run.warnings.len() {
            self.run.warnings = kept.iter().map(|caveat| caveat.text.clone()).collect();
            self.supplement_mut().caveats = kept.into_iter().enumerate().collect();
        }
    }

    /// Those that stand while a recording has no end. They replace the ones that were set before.
    #[doc(hidden)]
    pub fn set_provisional_caveats(&mut self, caveats: Vec<SourceCaveat>) {
        let earlier = std::mem::replace(&mut self.supplement_mut().provisional, caveats.clone());
        self.remove_caveats(|caveat| earlier.contains(caveat));
        for caveat in caveats {
            self.add_caveat(caveat);
        }
    }

    #[doc(hidden)]
    pub fn provisional_caveats(&self) -> &[SourceCaveat] {
        self.history.supplement().map_or(&[], |supplement| &supplement.provisional)
    }

    /// One for each of [`crate::Run::warnings`], with the text that it has there.
    #[doc(hidden)]
    pub fn source_caveats(&self) -> impl Iterator<Item = SourceCaveat> {
        self.run.warnings.iter().enumerate().map(|(index, text)| {
            match self.history.supplement().and_then(|supplement| supplement.caveats.get(&index)) {
                Some(caveat) => SourceCaveat { text: text.clone(), ..caveat.clone() },
                None => SourceCaveat::new(SourceCaveat::UNTYPED, text),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caveat_keeps_its_id_beside_plain_warnings_and_under_a_new_history() {
        let mut profile = Profile::default();
        profile.run.warnings.push("plain".into());
        let typed = SourceCaveat::new("lost", "3 were lost").with_figure("count", 3).with_remedy("try again");
        profile.add_caveat(typed.clone());
        profile.replace_history(|_, _| Box::new(Vec::new()));

        assert_eq!(profile.run.warnings, ["plain", "3 were lost; try again"]);
        let plain = SourceCaveat::new(SourceCaveat::UNTYPED, "plain");
        assert_eq!(Vec::from_iter(profile.source_caveats()), [plain, typed]);
    }
}
