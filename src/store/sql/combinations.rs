//! The rows of `click_combinations`, read and written by their keys.

use diesel::upsert::excluded;
use foldhash::HashMap;

use super::composite_key::CompositeKey;
use super::prelude::*;
use super::raw;
use crate::model::clicks::day::DayCombinations;
use crate::store::rows::clicks::DayRow;
use crate::store::schema::click_combinations;

/// A day of this size is about as quick to read as its routes alone would be.
const SMALL_DAY_BYTES: usize = 600;

/// A subject's number, and the day's first quarter hour.
pub type DayKey = [i64; 2];

const PRIMARY_KEY: CompositeKey<2> =
    CompositeKey { table: "click_combinations", columns: ["subject", "start"] };

pub struct StoredDays(HashMap<DayKey, Vec<u8>>);

impl StoredDays {
    /// A day without a row has no combinations.
    pub fn take(&mut self, key: DayKey) -> StoreResult<DayCombinations> {
        let stored = self.0.remove(&key).map(|bytes| DayCombinations::parse(&bytes));
        Ok(stored.transpose()?.unwrap_or_default())
    }
}

pub async fn read(conn: &mut Conn, keys: &[DayKey]) -> StoreResult<StoredDays> {
    let mut days = HashMap::default();
    for keys in keys.chunks(CHUNK) {
        let sql = PRIMARY_KEY.select("combinations", keys);
        let rows: Vec<DayRow> = raw::load(conn, sql).await?;
        days.extend(rows.into_iter().map(|row| ([row.subject, row.start], row.combinations)));
    }
    Ok(StoredDays(days))
}

/// Days to write.
#[derive(Default)]
pub struct DayRows {
    filled: Vec<NewDay>,
    emptied: Vec<DayKey>,
}

#[derive(diesel::Insertable)]
#[diesel(table_name = click_combinations, treat_none_as_default_value = false)]
struct NewDay {
    subject: i64,
    start: i64,
    routes: Option<Vec<u8>>,
    combinations: Vec<u8>,
}

impl DayRows {
    pub fn put(&mut self, key: DayKey, day: &DayCombinations) -> StoreResult<()> {
        if day.is_empty() {
            self.emptied.push(key);
            return Ok(());
        }
        let [subject, start] = key;
        let combinations = day.to_bytes()?;
        let is_busy_link = subject > 0 && combinations.len() > SMALL_DAY_BYTES;
        let routes = is_busy_link.then(|| day.routes().to_bytes()).transpose()?;
        self.filled.push(NewDay { subject, start, routes, combinations });
        Ok(())
    }

    pub async fn write(self, conn: &mut Conn) -> StoreResult<()> {
        use click_combinations::{combinations, routes, start, subject};

        if !self.filled.is_empty() {
            diesel::insert_into(click_combinations::table)
                .values(&self.filled)
                .on_conflict((subject, start))
                .do_update()
                .set((routes.eq(excluded(routes)), combinations.eq(excluded(combinations))))
                .execute(conn)
                .await?;
        }
        PRIMARY_KEY.delete(conn, &self.emptied).await
    }
}
