//! The embedded store: one writer and a few readers on a WAL file, all off the async threads.

#[path = "sql/mod.rs"]
#[expect(clippy::duplicate_mod, reason = "the queries are compiled once for each store")]
pub(super) mod sql;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};
use diesel_migrations::{EmbeddedMigrations, embed_migrations};
use futures_util::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use super::{Failure, IfMissing, Mode, Outcome, PoolUse};

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/sqlite");
const READERS: usize = 4;
const REPORTERS: usize = 3;

/// `busy_timeout` stays under a write's deadline, so that a locked file is reported as such.
/// The journal limit gives back the space that a burst of writes took.
const SETUP: &str = "
    PRAGMA busy_timeout = 2000;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA wal_autocheckpoint = 10000;
    PRAGMA journal_size_limit = 67108864;";

type Query<T> = Box<dyn FnOnce(&mut SqliteConnection) -> Outcome<T> + Send>;

/// Each batch of an import changes index pages all over the file. With the usual cache and
/// journals, each of those would be written several times a batch.
const IMPORT_SETUP: &str = "
    PRAGMA cache_size = -12288;
    PRAGMA temp_store = MEMORY;
    PRAGMA wal_autocheckpoint = 40000;
    PRAGMA journal_size_limit = 268435456;";

pub struct Sqlite {
    writer: Arc<Pool>,
    readers: Arc<Pool>,
    /// Apart, so that slow reports cannot starve redirects and logins.
    reporters: Arc<Pool>,
    runtime: Handle,
}

struct Pool {
    path: PathBuf,
    size: usize,
    turns: Arc<Semaphore>,
    idle: parking_lot::Mutex<Vec<SqliteConnection>>,
}

impl Pool {
    fn new(path: &Path, size: usize, idle: Vec<SqliteConnection>) -> Arc<Self> {
        let turns = Arc::new(Semaphore::new(size));
        Arc::new(Self { path: path.into(), size, turns, idle: idle.into() })
    }
}

impl Sqlite {
    pub(super) fn open(path: &Path, if_missing: IfMissing) -> Result<Self, String> {
        let path = std::path::absolute(path).map_err(|cause| cause.to_string())?;
        let shown = path.display();
        if !path.exists() {
            if if_missing == IfMissing::Fail {
                return Err(format!("there is no database at {shown}"));
            }
            create_private(&path).map_err(|cause| format!("cannot create {shown}: {cause}"))?;
            eprintln!("Created the database {shown}");
        }
        // Another process may be switching the file to WAL or migrating it; SQLite fails one of
        // the two at once rather than have it wait.
        let give_up = Instant::now() + Duration::from_secs(5);
        let writer = loop {
            let migrated = connect(&path).and_then(|mut conn| {
                super::migrate(&mut conn, MIGRATIONS).map_err(Failure::connection)?;
                Ok(conn)
            });
            let raced =
                |cause: String| cause.contains("locked") || cause.contains("already exists");
            match migrated {
                Ok(conn) => break conn,
                Err(cause) if raced(cause.to_string()) && Instant::now() < give_up => {
                    std::thread::sleep(Duration::from_millis(rand::random_range(10..50)));
                }
                Err(cause) => return Err(format!("cannot open {shown}: {cause}")),
            }
        };
        Ok(Self {
            writer: Pool::new(&path, 1, vec![writer]),
            readers: Pool::new(&path, READERS, Vec::new()),
            reporters: Pool::new(&path, REPORTERS, Vec::new()),
            runtime: Handle::current(),
        })
    }

    /// Once `query` has begun it runs to its end, even if the caller stops waiting.
    pub(super) async fn run<T: Send + 'static>(&self, mode: Mode, query: Query<T>) -> Outcome<T> {
        let pool = Arc::clone(match mode {
            Mode::Read | Mode::Snapshot => &self.readers,
            Mode::Report => &self.reporters,
            Mode::Write | Mode::Bulk => &self.writer,
        });
        let turn = Arc::clone(&pool.turns).acquire_owned().await.map_err(Failure::connection)?;
        let task = self.runtime.spawn_blocking(move || {
            let idle = pool.idle.lock().pop();
            let mut conn = idle.map_or_else(|| connect(&pool.path), Ok)?;
            let outcome = match mode {
                Mode::Read => query(&mut conn),
                Mode::Snapshot | Mode::Report => conn.transaction(query),
                Mode::Write | Mode::Bulk => conn.immediate_transaction(query),
            };
            // After a failure, a transaction may be left open; closing the connection ends it.
            if matches!(outcome, Ok(_) | Err(Failure::Refused(_))) {
                pool.idle.lock().push(conn);
            }
            drop(turn);
            outcome
        });
        task.await.map_err(Failure::connection)?
    }

    pub(super) fn pool_use(&self) -> PoolUse {
        let mut total = PoolUse { open: 0, idle: 0 };
        for pool in [&self.writer, &self.readers, &self.reporters] {
            let idle = pool.idle.lock().len();
            total.idle += idle;
            total.open += idle + pool.size - pool.turns.available_permits();
        }
        total
    }

    /// For a process that does nothing but import. If it fails, the import is only slower.
    pub fn tune_for_import(&self) {
        if let Some(conn) = self.writer.idle.lock().last_mut() {
            let _ = conn.batch_execute(IMPORT_SETUP);
        }
    }

    /// Writes a consistent copy to `file`, which appears only once it is whole and on disk.
    pub async fn backup(&self, file: &Path) -> Result<(), String> {
        let file = std::path::absolute(file).map_err(|cause| cause.to_string())?;
        let folder = file.parent().ok_or("that is not a file name")?;
        let draft =
            tempfile::NamedTempFile::new_in(folder).map_err(|cause| cause.kind().to_string())?;
        let draft_path = draft.path().to_string_lossy().into_owned();
        let copy = move |conn: &mut SqliteConnection| {
            let vacuum = diesel::sql_query("VACUUM INTO ?");
            let vacuum = vacuum.bind::<diesel::sql_types::Text, _>(draft_path);
            Ok(diesel::RunQueryDsl::execute(vacuum, conn)?)
        };
        self.run(Mode::Read, Box::new(copy)).await.map_err(|cause| cause.to_string())?;
        draft.as_file().sync_all().map_err(|cause| cause.to_string())?;
        draft.persist_noclobber(&file).map_err(|cause| cause.error.to_string())?;
        Ok(())
    }
}

/// The file holds password hashes and the key secret, so only its owner may read it.
fn create_private(path: &Path) -> std::io::Result<()> {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path).map(drop)
}

fn connect(path: &Path) -> Outcome<SqliteConnection> {
    // SQLite would quietly start an empty database in the place of one that was moved away.
    if !path.exists() {
        return Err(Failure::connection("the database file is gone"));
    }
    let mut conn =
        SqliteConnection::establish(&path.to_string_lossy()).map_err(Failure::connection)?;
    conn.batch_execute(SETUP)?;
    Ok(conn)
}

/// Runs one of the `sql` functions, whose every `await` is ready at once on this store.
pub(super) fn finish<T>(query: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    query.now_or_never().unwrap_or_else(|| Err(Failure::connection("a query waited")))
}

/// What the shared queries need to know of this store.
mod dialect {
    use std::future::{Ready, ready};

    use diesel::QueryResult;
    use diesel::query_dsl::methods::{ExecuteDsl, LoadQuery};

    use crate::store::rows::{KeyRow, LinkRow};
    use crate::store::schema::{link_keys, links};

    pub type Db = diesel::sqlite::Sqlite;
    pub type Conn = diesel::SqliteConnection;

    /// The methods of diesel-async, over plain diesel.
    pub trait RunQueryDsl: diesel::RunQueryDsl<Conn> {
        fn execute(self, conn: &mut Conn) -> Ready<QueryResult<usize>>
        where
            Self: ExecuteDsl<Conn>,
        {
            ready(diesel::RunQueryDsl::execute(self, conn))
        }

        fn load<'q, U>(self, conn: &mut Conn) -> Ready<QueryResult<Vec<U>>>
        where
            Self: LoadQuery<'q, Conn, U>,
        {
            ready(diesel::RunQueryDsl::load(self, conn))
        }

        fn get_result<'q, U>(self, conn: &mut Conn) -> Ready<QueryResult<U>>
        where
            Self: LoadQuery<'q, Conn, U>,
        {
            ready(diesel::RunQueryDsl::get_result(self, conn))
        }
    }

    impl<T: diesel::RunQueryDsl<Conn>> RunQueryDsl for T {}

    /// Comes before the number of a bound parameter.
    pub const BIND: char = '?';
    /// The one writer needs nothing to keep selected rows from being deleted.
    pub const KEEP_ROWS: &str = "";

    /// SQLite has one writer at a time anyway.
    pub async fn take_turn(_: &mut Conn, _: crate::store::Turn) -> QueryResult<()> {
        Ok(())
    }

    /// Rows in one insert. Compiling it, and being able to undo it, takes kilobytes for each.
    const INSERTED: usize = 250;

    /// Returns the ids of the rows that clashed with no other.
    pub async fn insert_link_rows(conn: &mut Conn, rows: &[LinkRow]) -> QueryResult<Vec<i64>> {
        let mut stored = Vec::new();
        for rows in rows.chunks(INSERTED) {
            let insert = diesel::insert_into(links::table).values(rows).on_conflict_do_nothing();
            stored.extend(RunQueryDsl::load::<i64>(insert.returning(links::id), conn).await?);
        }
        Ok(stored)
    }

    /// Returns the link, domain and key of the rows that clashed with no other.
    pub async fn insert_key_rows(
        conn: &mut Conn,
        rows: &[KeyRow],
    ) -> QueryResult<Vec<(i64, i64, String)>> {
        let mut won = Vec::new();
        for rows in rows.chunks(INSERTED) {
            let insert =
                diesel::insert_into(link_keys::table).values(rows).on_conflict_do_nothing();
            let columns = (link_keys::link_id, link_keys::domain_id, link_keys::key);
            won.append(&mut RunQueryDsl::load(insert.returning(columns), conn).await?);
        }
        Ok(won)
    }

    pub async fn new_link_ids(conn: &mut Conn, count: usize) -> QueryResult<Vec<i64>> {
        use diesel::QueryDsl;

        let last = links::table.select(diesel::dsl::max(links::id));
        let last: Option<i64> = RunQueryDsl::get_result(last, conn).await?;
        Ok((last.unwrap_or(0) + 1..).take(count).collect())
    }

    /// A source of at least the `links` that have all `prefixes`, and the text to bind as `bind`.
    pub fn links_with_words(prefixes: &[&String], bind: &str) -> (String, String) {
        let source = format!(
            "(SELECT rowid AS hit FROM link_words WHERE link_words MATCH {bind} UNION ALL
              SELECT id FROM links WHERE id > (SELECT through FROM link_words_progress))
             CROSS JOIN links ON links.id = hit"
        );
        let terms: Vec<_> = prefixes.iter().map(|prefix| format!("\"{prefix}\"*")).collect();
        (source, terms.join(" "))
    }

    /// Indexes the next stretch of links, if a whole one is waiting. Says whether one was.
    pub async fn index_words(conn: &mut Conn) -> QueryResult<bool> {
        const STRETCH: i64 = 4000;
        let advance = diesel::sql_query(format!(
            "UPDATE link_words_progress SET through = through + {STRETCH}
             WHERE through + {STRETCH} <= (SELECT max(id) FROM links)"
        ));
        if RunQueryDsl::execute(advance, conn).await? == 0 {
            return Ok(false);
        }
        let index = diesel::sql_query(format!(
            "INSERT INTO link_words (rowid, words)
             SELECT id, words FROM link_words_progress CROSS JOIN links
             WHERE id > through - {STRETCH} AND id <= through"
        ));
        RunQueryDsl::execute(index, conn).await.map(|_| true)
    }
}
