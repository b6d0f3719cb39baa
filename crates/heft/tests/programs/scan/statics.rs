//! A static of each usual kind. Each holds buffers of a size of its own, so that a path's bytes say whose they are.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

struct Row {
    _id: u64,
    data: Vec<u8>,
}

struct Node {
    next: Option<Box<Node>>,
    _value: Box<[u8]>,
}

struct Config {
    _name: String,
}

static ROWS: Mutex<Vec<Row>> = Mutex::new(Vec::new());
static INDEX: LazyLock<Mutex<HashMap<u32, Row>>> = LazyLock::new(Default::default);
static SORTED: Mutex<BTreeMap<u32, Row>> = Mutex::new(BTreeMap::new());
static CHAIN: Mutex<Option<Box<Node>>> = Mutex::new(None);
static CONFIG: OnceLock<Arc<Config>> = OnceLock::new();

fn row(size: usize) -> Row {
    Row { _id: 0, data: vec![0; size] }
}

#[inline(never)]
fn forget_row() {
    std::mem::forget(std::hint::black_box(row(7000).data));
}

fn main() {
    forget_row();
    for id in 0..100 {
        ROWS.lock().unwrap().push(row(100));
        INDEX.lock().unwrap().insert(id, row(200));
        SORTED.lock().unwrap().insert(id, row(300));
        let mut chain = CHAIN.lock().unwrap();
        *chain = Some(Box::new(Node { next: chain.take(), _value: vec![0; 400].into() }));
    }
    CONFIG.get_or_init(|| Arc::new(Config { _name: "x".repeat(500) }));
    assert!(CHAIN.lock().unwrap().as_ref().is_some_and(|node| node.next.is_some()));
}
