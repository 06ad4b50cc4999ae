//! The shape of `src/`, as docs/architecture.md has it: imports point down, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

/// From the top. A module may import from its own layer and those after it.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["web"],
    &["app"],
    &["config"],
    &["transfer"],
    &[
        "links", "visits", "accounts", "site", "ids", "clicks", "repeats", "teams", "activity",
        "abuse", "shares", "misses", "feed", "webhooks", "upkeep",
    ],
    &["machinery"],
    &[
        "store",
        "cache",
        "redis",
        "limits",
        "passwords",
        "metrics",
        "outage",
        "allocator",
        "per_thread",
        "oidc",
        "http_client",
        "pseudonyms",
    ],
    &["access", "caller"],
    &["model", "error", "json_items", "request_id", "secret"],
];

/// Crates, and the only modules that may name them.
const KEPT_IN: &[(&str, &[&str])] = &[
    ("actix_web", &["web"]),
    ("askama", &["web"]),
    ("utoipa", &["web"]),
    ("clap", &["cli", "config"]),
    ("diesel", &["store"]),
    ("openidconnect", &["oidc"]),
];

/// A path such as `web::pages::home`.
type Name = Vec<String>;

/// Every path that a file names, outside its tests.
#[derive(Default)]
struct Paths(Vec<Name>);

impl Paths {
    fn add_tree(&mut self, mut prefix: Name, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => {
                prefix.push(path.ident.to_string());
                self.add_tree(prefix, &path.tree);
            }
            UseTree::Name(syn::UseName { ident })
            | UseTree::Rename(syn::UseRename { ident, .. }) => {
                prefix.push(ident.to_string());
                self.0.push(prefix);
            }
            UseTree::Glob(_) => self.0.push(prefix),
            UseTree::Group(group) => {
                group.items.iter().for_each(|item| self.add_tree(prefix.clone(), item));
            }
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(Name::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.0.push(path.segments.iter().map(|part| part.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        if item.ident != "tests" {
            visit::visit_item_mod(self, item);
        }
    }

    /// `pub(in …)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn read_modules(folder: &Path, parent: &Name, modules: &mut BTreeMap<Name, Paths>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let mut name = parent.clone();
        if stem != "mod" {
            name.push(stem.into());
        }
        if path.is_dir() {
            read_modules(&path, &name, modules);
        } else if path.extension().unwrap() == "rs" && !["lib", "main", "tests"].contains(&stem) {
            let mut paths = Paths::default();
            paths.visit_file(&syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap());
            modules.insert(name, paths);
        }
    }
}

fn modules() -> BTreeMap<Name, Paths> {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Name::new(), &mut modules);
    modules
}

/// The module that `path` leads into when `from` names it: `from` itself for another crate's.
fn resolve(modules: &BTreeMap<Name, Paths>, from: &Name, path: &Name) -> Name {
    let mut module = from.clone();
    for part in path {
        match part.as_str() {
            "crate" => module.clear(),
            "self" => {}
            "super" => module.truncate(module.len() - 1),
            _ => {
                module.push(part.clone());
                if !modules.contains_key(&module) {
                    module.pop();
                    break;
                }
            }
        }
    }
    module
}

fn imports() -> BTreeMap<Name, BTreeSet<Name>> {
    let modules = modules();
    let imports_of = |(name, paths): (&Name, &Paths)| {
        let others = paths.0.iter().map(|path| resolve(&modules, name, path));
        (name.clone(), others.filter(|other| other != name && !other.is_empty()).collect())
    };
    modules.iter().map(imports_of).collect()
}

/// A chain of imports that leads from the end of `trail` back to its start.
fn circle(
    imports: &BTreeMap<Name, BTreeSet<Name>>,
    trail: &[&Name],
    seen: &mut BTreeSet<Name>,
) -> Option<String> {
    imports[*trail.last()?].iter().find_map(|next| {
        let longer = [trail, &[next]].concat();
        if next == trail[0] {
            return Some(longer.iter().map(|name| name.join("::")).collect::<Vec<_>>().join(" > "));
        }
        seen.insert(next.clone()).then(|| circle(imports, &longer, seen))?
    })
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = imports();
    assert!(imports[&vec!["app".to_owned()]].contains(&vec!["links".to_owned()]));
    let circles: Vec<_> =
        imports.keys().filter_map(|name| circle(&imports, &[name], &mut BTreeSet::new())).collect();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn imports_point_down() {
    let layer = |name: &Name| {
        let found = LAYERS.iter().position(|layer| layer.contains(&name[0].as_str()));
        found.unwrap_or_else(|| panic!("{} is in no layer", name[0]))
    };
    let mut upward = Vec::new();
    for (name, imported) in imports() {
        let higher = imported.iter().filter(|other| layer(other) < layer(&name));
        upward.extend(higher.map(|other| format!("{} > {}", name.join("::"), other.join("::"))));
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn frameworks_stay_in_their_modules() {
    let modules = modules();
    for (framework, homes) in KEPT_IN {
        let uses_it = |paths: &Paths| paths.0.iter().any(|path| path[0] == *framework);
        let users = modules.iter().filter(|(_, paths)| uses_it(paths));
        let users: BTreeSet<_> = users.map(|(name, _)| name[0].as_str()).collect();
        assert_eq!(users, homes.iter().copied().collect(), "{framework}");
    }
}
