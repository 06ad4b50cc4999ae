//! An `<option>` of a menu.

pub struct SelectOption {
    pub value: String,
    pub label: String,
}
