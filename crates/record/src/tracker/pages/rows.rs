//! Writing a ledger as a snapshot's rows, each with the site that tables charge.

use std::io::Write;
use std::time::Duration;

use heft_model::{
    Category, Detail, PageRow, Pages, ProcessId, Site, SiteId, Snapshot, SnapshotPages, StackId, ThreadId,
};
use heft_trace::Writer;
use rustc_hash::FxHashMap;

use super::ledger::{Item, Key, Ledger};
use super::worker::Taken;
use crate::tracker::stacks::StackTable;

/// Stands for a toucher that is not known: the page is older than the recording, or its fault was not seen.
const NO_TOUCHER: &str = "[toucher not seen]";

/// Writes one process's snapshots.
#[derive(Default)]
pub struct RowWriter {
    /// Its id and its main thread's, which gets the rows that no thread of its own caused.
    pub ids: (ProcessId, ThreadId),
    sites: FxHashMap<Site, SiteId>,
    last_time: Duration,
}

impl RowWriter {
    pub fn write(&mut self, taken: Taken, stacks: &mut StackTable, writer: &mut Writer<impl Write>) {
        let Taken { time, is_at_exit, facts, ledger: Ledger { rows, by_toucher, sharable, names }, .. } = taken;
        let names = Vec::from_iter(names.iter().map(|name| writer.add_name(&name.to_string_lossy())));
        let mut pages = SnapshotPages { sharable, ..SnapshotPages::default() };
        for (Key { category, item, toucher, sharable }, amounts, threads) in rows {
            let (detail, own) = match item {
                Item::None => (Detail::None, None),
                Item::Name(index) => (Detail::File(names[index as usize]), None),
                Item::Site(site) => (Detail::Site(self.site(Some(site), None, stacks, writer)), Some(site)),
            };
            // Whose blocks pin a page, and who started a thread, did not bring the page in.
            let own = own.filter(|_| !matches!(category, Category::Kept | Category::Stacks));
            let marker = category.marker().filter(|_| category != Category::SharedMemory || own.is_none());
            let site = self.site(own.or(toucher), marker, stacks, writer);
            pages.rows.push(PageRow { category, detail, site, pages: amounts, sharable, threads });
        }
        for (Key { category, toucher, sharable, .. }, resident) in by_toucher {
            let marker = category.marker().filter(|_| category != Category::Unexplained);
            let (site, amounts) = (self.site(toucher, marker, stacks, writer), Pages { resident, ..Pages::default() });
            let row = PageRow::new(Category::Touched, Detail::Site(site), site, amounts);
            pages.by_toucher.push(PageRow { sharable, ..row });
        }
        // A process's snapshots are in order of time.
        self.last_time = self.last_time.max(time);
        let resident = pages.rows.iter().map(|row| row.pages.resident).sum();
        writer.add_pages(Snapshot { process: self.ids.0, time: self.last_time, resident, is_at_exit }, &facts, &pages);
    }

    /// A site of this process, with the stack of `base` and then the marker. The base may be from before a fork.
    fn site(
        &mut self,
        base: Option<SiteId>,
        marker: Option<&'static str>,
        stacks: &mut StackTable,
        writer: &mut Writer<impl Write>,
    ) -> SiteId {
        let (process, main_thread) = self.ids;
        let Site { thread, stack } = match base.map(|id| (id, writer.site(id))) {
            Some((id, (_, owner))) if owner == process && marker.is_none() => return id,
            Some((_, (site, owner))) => {
                Site { thread: if owner == process { site.thread } else { main_thread }, ..site }
            }
            None => Site { thread: main_thread, stack: StackId::ROOT },
        };
        let marker = marker.or(base.is_none().then_some(NO_TOUCHER));
        let site = Site { thread, stack: marker.map_or(stack, |word| stacks.marked(stack, word, writer)) };
        *self.sites.entry(site).or_insert_with(|| writer.add_site(site))
    }
}
