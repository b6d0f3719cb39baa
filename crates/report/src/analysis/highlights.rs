//! The highlights in words, for the web app and the single page.

use heft_analysis::{Answer, Highlight, Lead, Part, Reason, Topic};
use heft_model::Amount;
use heft_query::percent;

use super::{churn, fields, growth, holders, leaks, rss};
use crate::summary::held;
use crate::units;

/// Of those that allocated what a holder keeps.
const SITES_NAMED: usize = 2;

pub struct Words {
    pub title: &'static str,
    pub headline: String,
    /// For each lead.
    pub leads: Vec<LeadWords>,
}

pub struct LeadWords {
    pub figure: String,
    pub name: fields::PartName,
    /// Its share, or what the figure counts.
    pub remark: String,
    /// More than fits on its line.
    pub text: Option<String>,
}

fn title(Highlight { topic, answer, .. }: &Highlight) -> &'static str {
    match topic {
        Topic::Heap => "Peak heap",
        Topic::Ram => "Peak in RAM",
        Topic::Touchers => "Touchers",
        Topic::Growth => "Growth",
        Topic::Leaks if matches!(answer, Answer::Leaks(_)) => "Leaks",
        Topic::Leaks => "Live at the end",
        Topic::Holders => "Holders",
        Topic::Churn => "Churn",
    }
}

/// Leaks and holders come from two scans at exit, so what each goes on to say of the other would not agree.
fn first_sentence(text: &str) -> String {
    text.split(". ").next().unwrap_or(text).trim_end_matches('.').into()
}

fn headline(Highlight { topic, answer, caveats, .. }: &Highlight) -> String {
    match answer {
        Answer::Level(amount, time) => {
            let whose = if *topic == Topic::Touchers { " in RAM, by who touched it" } else { "" };
            let about = if caveats.sample_period().is_some() { "about " } else { "" };
            let amount = if *topic == Topic::Touchers { Amount::exact(amount.bytes as u64, 0) } else { *amount };
            format!(
                "{about}{}{whose}{}",
                held(amount),
                time.map(|time| format!(", at {}", units::time(time))).unwrap_or_default()
            )
        }
        Answer::Ledger(ledger) => rss::headline(ledger),
        Answer::Growth(growth) => growth::headline(growth),
        Answer::Leaks(found) => first_sentence(&leaks::headline(found)),
        Answer::Holders(found) => first_sentence(&holders::headline(found)),
        Answer::Churn(churn) => {
            let share = percent(churn.temporary.block_parts, churn.allocated.block_parts);
            let allocations = units::counted(churn.allocated.blocks(), "allocation", "allocations");
            format!("{allocations}, {share:.0}% of them freed within 1 ms")
        }
    }
}

fn lead_words(Lead { part, figure, reason, .. }: &Lead, answer: &Answer) -> LeadWords {
    let (bytes, count) = (units::bytes(*figure), units::count(*figure));
    let other = |name: &str| fields::PartName::Other { name: name.into() };
    let label = |category| rss::category_names(category).1;
    let (figure, remark, text) = match reason {
        Reason::Holds(share) => (bytes, format!("{share:.1}%"), None),
        Reason::InLedger(_, share) if matches!(part, Part::Rest) => (bytes, format!("{share:.1}%"), None),
        Reason::InLedger(category, share) => (bytes, format!("{} · {share:.1}%", label(*category)), None),
        Reason::Grows(site) => {
            (format!("{bytes}/s"), growth::strength_names(site.strength).1.into(), Some(growth::evidence(site)))
        }
        Reason::GrowsInRam(_) if matches!(part, Part::Rest) => (format!("{bytes}/s"), "In RAM".into(), None),
        Reason::GrowsInRam(category) => (format!("{bytes}/s"), format!("In RAM: {}", label(*category)), None),
        Reason::Leaked(leak) => {
            (bytes, if leak.cycles.is_some() { "in cycles" } else { "lost" }.into(), Some(leaks::leak_words(leak)))
        }
        Reason::Holder(place) => {
            let found =
                if let Answer::Holders(all) = answer { all.holders.get(*place).map(|it| (all, it)) } else { None };
            let remark = found.map(|(all, holder)| holders::holder_words(all, holder)).unwrap_or_default();
            let path = found.and_then(|(_, holder)| holder.paths.first());
            (
                bytes,
                remark,
                path.map(|path| format!("Its largest path ends in {}.", holders::sites_words(path, SITES_NAMED))),
            )
        }
        Reason::ShortLived(site) => (count, "short-lived blocks".into(), Some(churn::short_lived_words(site))),
        Reason::Chains(site) => (count, "avoidable allocations".into(), Some(churn::chain_words(site))),
        Reason::Refaults(site) => (count, "repeated faults".into(), Some(churn::refault_words(site))),
    };
    let name = match (reason, part) {
        (Reason::InLedger(category, _) | Reason::GrowsInRam(category), Part::Rest) => other(label(*category)),
        // A marker, such as that of the runtime's own blocks, is on no stack.
        (_, Part::Path(path)) if path.site.library.is_none() => other(&path.site.function),
        (Reason::InLedger(category, _) | Reason::GrowsInRam(category), _) => rss::part_name(*category, part),
        (_, Part::Path(path)) => fields::PartName::Path(path.into()),
        _ => other(""),
    };
    LeadWords { figure, name, remark, text }
}

pub fn words(highlight: &Highlight) -> Words {
    let leads = highlight.leads.iter().map(|lead| lead_words(lead, &highlight.answer)).collect();
    Words { title: title(highlight), headline: headline(highlight), leads }
}
