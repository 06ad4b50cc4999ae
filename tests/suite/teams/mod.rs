//! Teams: their members, their links and their domains.

mod domains;
mod members;
mod moves;
mod pages;
mod under_way;
