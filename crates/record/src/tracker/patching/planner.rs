//! Working out a library's patches while its process waits.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Release;
use std::sync::{Arc, Mutex, PoisonError};

use heft_patch::{Finding, Hook, Refusal};
use heft_procfs::process::as_seen_by;
use heft_procfs::{descriptors, maps};
use heft_symbols::{Contents, Lookup, Version};
use heft_wire::Header;
use heft_wire::patch::{self, Plan, Purpose, library_key};
use rustc_hash::FxHashMap;

use crate::patching::Symbolized;
use crate::shared::{Announcement, PlanFile};
use crate::tracker::code::Loader;

/// What the merge needs to know of a plan.
#[derive(Clone)]
pub struct Planned {
    pub library: u64,
    pub path: PathBuf,
    pub purpose: Purpose,
    pub names: Vec<String>,
    pub refusal: Option<Refusal>,
}

#[derive(Default)]
pub struct Catalogue {
    /// By number.
    pub plans: Vec<Planned>,
    /// More may be about to come.
    pub is_planning: bool,
}

#[derive(Clone, Default)]
pub struct SharedCatalogue(Arc<Mutex<Catalogue>>);

impl SharedCatalogue {
    pub fn with<R>(&self, work: impl FnOnce(&mut Catalogue) -> R) -> R {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

pub struct Planner {
    header: &'static Header,
    /// `None` once it could not be written.
    file: Option<Arc<PlanFile>>,
    hooks: Vec<Hook>,
    lookup: Lookup,
    pub(super) catalogue: SharedCatalogue,
    /// By library: the file that was last inspected under that name, and whether it has plans.
    inspected: FxHashMap<u64, (Version, bool)>,
}

impl Planner {
    /// From now on, programs ask for plans.
    pub fn new(header: &'static Header, file: Arc<PlanFile>, hooks: Vec<Hook>, lookup: Lookup) -> Self {
        header.plans_descriptor.store(file.number(), Release);
        let (lookup, catalogue, inspected) =
            (Lookup { server: None, ..lookup }, Default::default(), Default::default());
        Self { header, file: Some(file), hooks, lookup, catalogue, inspected }
    }

    pub fn hooks(&self) -> &[Hook] {
        &self.hooks
    }

    pub fn inspect(&mut self, loader: &Loader, library: &Announcement) {
        let Some((path, contents)) = open(loader, library) else { return };
        let name = library.name.as_os_str().as_encoded_bytes();
        let key = library_key(name, &library.build_id);
        let last = self.inspected.get(&key).copied();
        let has_plans = match last {
            Some((version, has_plans)) if version == contents.version => has_plans,
            _ => {
                self.catalogue.with(|catalogue| catalogue.is_planning = true);
                let symbolize = if self.hooks.is_empty() { Symbolized::for_allocators } else { Symbolized::new };
                let file = loader.user.run(|| symbolize(contents.image, path.clone(), &self.lookup));
                let binary = file.as_ref().and_then(Symbolized::binary);
                let mut findings = binary.map(|binary| heft_patch::inspect(&binary, &self.hooks)).unwrap_or_default();
                let has_plans = !findings.is_empty();
                if !has_plans && last.is_some_and(|(_, had_plans)| had_plans) {
                    let (names, mappers) = Default::default();
                    findings.push(Finding { purpose: Purpose::Nothing, names, patches: Ok(Vec::new()), mappers });
                }
                self.publish(key, &path, findings);
                self.catalogue.with(|catalogue| catalogue.is_planning = false);
                has_plans
            }
        };
        self.inspected.insert(key, (contents.version, has_plans));
        if !has_plans {
            self.header.plain_libraries.insert(name, &library.build_id);
        }
    }

    fn publish(&mut self, library: u64, path: &Path, findings: Vec<Finding>) {
        let Some(file) = self.file.as_ref().filter(|_| !findings.is_empty()) else { return };
        let group = self.catalogue.with(|catalogue| catalogue.plans.len() as u32);
        let (mut bytes, mut planned) = (Vec::new(), Vec::new());
        for (number, Finding { purpose, names, patches, mappers }) in (group..).zip(findings) {
            let written = patches.as_deref().unwrap_or_default();
            let plan = Plan { library, number, group, purpose, patch_count: written.len() as u32, mappers };
            patch::encode(&plan, written, |part| bytes.extend(part));
            planned.push(Planned { library, path: path.into(), purpose, names, refusal: patches.err() });
        }
        if file.append(&bytes).is_err() {
            return self.file = None;
        }
        self.header.plan_count.store(group + planned.len() as u32, Release);
        self.catalogue.with(|catalogue| catalogue.plans.extend(planned));
    }
}

/// The file is mapped and not copied, since only its symbols and a little code are read.
fn open(Loader { pid, user, .. }: &Loader, library: &Announcement) -> Option<(PathBuf, Contents)> {
    let read = |file: File| {
        Contents::of(file, true).ok().filter(|it| it.image.build_id().unwrap_or_default() == library.build_id)
    };
    let by_name = || {
        let file = user.open(&as_seen_by(*pid, &library.name))?;
        Some((descriptors::real_path(&file)?, read(file)?))
    };
    let by_mapping = || {
        let listed = || maps::read(*pid).into_iter().find(|region| region.range.contains(&library.code.start));
        let mapping = maps::query(*pid, library.code.start).or_else(listed).filter(maps::Region::is_file)?;
        mapping.open(*pid, user).find_map(read).map(|contents| (mapping.path.clone(), contents))
    };
    // Without a build id, only the mapping says for sure which file it is.
    if library.build_id.is_empty() { by_mapping().or_else(by_name) } else { by_name().or_else(by_mapping) }
}
