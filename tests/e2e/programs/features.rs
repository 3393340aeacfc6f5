// Each function is called with values that test_rust.py knows. It builds with Rust 1.63 and later.
#![allow(dead_code, unused_must_use)]
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, RwLock};

/// Hides a value from the optimiser, as `black_box` does in later versions.
fn hide<T>(value: T) -> T {
    let copy = unsafe { std::ptr::read_volatile(&value) };
    std::mem::forget(value);
    copy
}

struct Collections {
    name: String,
    list: Vec<u32>,
    map: HashMap<u8, u8>,
    set: HashSet<u8>,
    tree: BTreeMap<u8, u8>,
    sorted: BTreeSet<u8>,
    queue: VecDeque<u16>,
    links: LinkedList<u8>,
    heap: BinaryHeap<u8>,
    path: PathBuf,
    text: Cow<'static, str>,
}

#[inline(never)]
fn collections(all: &Collections) {
    hide(all);
}

struct Meters(u32);

struct Wrappers {
    shared: Rc<RefCell<Vec<u8>>>,
    locked: Arc<Mutex<String>>,
    boxed: Box<usize>,
    slice: Box<[u32]>,
    word: Option<Rc<str>>,
    limit: Option<u32>,
    title: Option<String>,
    cell: Cell<i32>,
    count: AtomicUsize,
    level: RwLock<u8>,
    gone: Weak<u64>,
    height: Meters,
    pair: (u8, char),
}

#[inline(never)]
fn wrappers(all: &Wrappers) {
    hide(all);
}

enum Shape {
    Point,
    Polygon(Vec<f64>),
    Hidden,
}

enum Job {
    Sort { rows: u64 },
    Move(i32, i32),
    Quit,
}

#[inline(never)]
fn enums(shape: &Shape, job: &Job, outcome: &Result<u16, bool>, quiet: bool) {
    hide((shape, job, outcome, quiet));
}

#[derive(Clone, Copy)]
struct Small {
    a: u32,
    b: u16,
}

#[derive(Clone, Copy)]
struct Mixed {
    flag: u8,
    wide: u64,
}

#[inline(never)]
fn by_value(small: Small, mixed: Mixed, limit: Option<u32>, scale: f64, owned: Vec<u8>, text: &str, last: u32) -> String {
    hide((small, mixed, limit, scale, last));
    hide(&owned);
    text.repeat(2)
}

#[inline(never)]
fn views(path: &Path, rest: std::slice::Iter<u32>, span: std::ops::Range<usize>) {
    hide((path, rest, span));
}

trait Area {
    fn area(&self) -> usize;
}

struct Square {
    side: usize,
}

#[repr(align(32))]
struct Strip {
    cells: Vec<u8>,
}

impl Area for Square {
    #[inline(never)]
    fn area(&self) -> usize {
        hide(self).side * self.side
    }
}

impl Area for Strip {
    #[inline(never)]
    fn area(&self) -> usize {
        hide(self).cells.len()
    }
}

#[inline(never)]
fn dynamic(plain: &dyn Area, shared: &Rc<dyn Area>) -> usize {
    hide(plain).area() + hide(shared).area()
}

fn checksum(items: &[u64]) -> u64 {
    items.iter().fold(0, |sum, item| sum * 3 % 1009 + item)
}

/// The optimiser passes these methods the fields that they use, and no pointer.
struct Table {
    keys: Vec<u64>,
    values: Vec<u64>,
    extra: Option<Rc<Vec<u64>>>,
}

impl Table {
    #[inline(never)]
    fn sum_values(&self) -> u64 {
        checksum(&self.values)
    }

    #[inline(never)]
    fn sum_extra(&self) -> u64 {
        self.extra.as_ref().map_or(0, |extra| checksum(extra))
    }
}

/// Its table starts where `values` would in a table of its own.
#[repr(C)]
struct Store {
    before: [u64; 3],
    table: Table,
}

#[inline(never)]
fn sum_keys(table: &Table) -> u64 {
    checksum(&table.keys) + 1
}

#[inline(never)]
fn sum_store(store: &Store) -> u64 {
    sum_keys(&store.table) + hide(store).before[0]
}

#[inline(never)]
fn promoted(_unused: usize, items: &Vec<u64>, most: &usize) -> u64 {
    items.iter().take(*most).fold(0, |sum, item| sum * 3 % 1009 + item)
}

#[inline(never)]
fn generic<T: AsRef<str>>(text: T) -> usize {
    hide(text.as_ref()).len()
}

#[inline(never)]
fn captures(items: &Vec<u64>, skip: usize) -> u64 {
    let weigh = |extra: u64| extra * skip as u64 + checksum(items);
    hide(&weigh as &dyn Fn(u64) -> u64)(hide(7))
}

static BACKLOG: AtomicUsize = AtomicUsize::new(0);

#[inline(never)]
fn enqueue() {
    hide(BACKLOG.fetch_add(4, Ordering::SeqCst));
}

#[inline(always)]
fn always_inlined(n: usize) -> usize {
    hide(n) + 1
}

fn main() {
    let mut all = Collections {
        name: "é".into(),
        list: vec![0; 3],
        map: (0..4).map(|key| (key, 0)).collect(),
        set: (0..5).collect(),
        tree: (0..60).map(|key| (key, 0)).collect(),
        sorted: (0..7).collect(),
        queue: VecDeque::with_capacity(15),
        links: (0..9).collect(),
        heap: (0..10).collect(),
        path: "/usr/share/".into(),
        text: Cow::Borrowed("twelve bytes"),
    };
    all.queue.extend(0..8);
    collections(&all);
    all.queue.push_front(1); // It now wraps round the end of its buffer.
    all.text.to_mut().push('!');
    collections(&all);

    let mut all = Wrappers {
        shared: Rc::new(RefCell::new(vec![0; 2])),
        locked: Arc::new(Mutex::new("abc".into())),
        boxed: Box::new(4),
        slice: vec![0; 5].into(),
        word: Some("abcdef".into()),
        limit: Some(7),
        title: Some("abcdefgh".into()),
        cell: Cell::new(-9),
        count: AtomicUsize::new(10),
        level: RwLock::new(11),
        gone: Rc::downgrade(&Rc::new(1)),
        height: Meters(12),
        pair: (13, 'A'),
    };
    wrappers(&all);
    (all.word, all.limit, all.title) = (None, None, None);
    wrappers(&all);

    enums(&Shape::Point, &Job::Sort { rows: 5 }, &Ok(6), true);
    enums(&Shape::Polygon(vec![1.0; 3]), &Job::Move(-1, 2), &Err(true), false);
    enums(&Shape::Hidden, &Job::Quit, &Ok(0), true);

    let (small, mixed) = hide((Small { a: 1, b: 2 }, Mixed { flag: 3, wide: 4 }));
    hide(by_value(small, mixed, hide(Some(5)), hide(6.5), vec![0; 7], hide("abcdefgh"), hide(9)));
    views(hide(Path::new("/a")), hide([0; 3].iter()), hide(5..9));

    let square: Rc<dyn Area> = Rc::new(Square { side: 4 });
    let strip: Rc<dyn Area> = Rc::new(Strip { cells: vec![0; 5] });
    hide(dynamic(hide(&Square { side: 2 }), &strip));
    hide(dynamic(hide(&Strip { cells: vec![0; 3] }), &square));

    let table = Table { keys: vec![1; 2], values: vec![1; 3], extra: Some(Rc::new(vec![1; 4])) };
    hide(hide(&table).sum_values() + hide(&table).sum_extra());
    hide(promoted(hide(1), hide(&table.values), hide(&2)));
    hide(sum_store(hide(&Store { before: [0; 3], table })));

    hide(generic(hide("a")) + generic(String::from("ab")) + always_inlined(1));
    hide(captures(&vec![1; 5], hide(2)));
    enqueue();
    enqueue();
}
