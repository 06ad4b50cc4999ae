//! The clicks that a server has written and not merged yet.

use super::Deployment;

impl Deployment {
    pub fn waiting_parcels(&self) -> u64 {
        self.count("click_parcels") + self.count("click_backlog")
    }

    /// A server merges its clicks moments after it writes them. While no row can leave the backlog,
    /// each merge is rolled back.
    pub fn stop_merging(&self) {
        if self.sqlite_file().is_some() {
            self.sql(
                "CREATE TRIGGER no_merge BEFORE DELETE ON click_parcels
             BEGIN SELECT RAISE(ABORT, 'no merge'); END",
            );
        } else {
            self.sql(
                "CREATE FUNCTION no_merge() RETURNS trigger LANGUAGE plpgsql
             AS $$ BEGIN RAISE 'no merge'; END $$;
             CREATE TRIGGER no_merge BEFORE DELETE ON click_parcels EXECUTE FUNCTION no_merge()",
            );
        }
    }

    pub fn allow_merging(&self) {
        if self.sqlite_file().is_some() {
            self.sql("DROP TRIGGER no_merge");
        } else {
            self.sql("DROP FUNCTION no_merge CASCADE");
        }
    }
}
