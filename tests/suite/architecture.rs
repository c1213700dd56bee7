//! The shape that `docs/architecture.md` promises, read from the source's own imports.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::visit::{self, Visit};

type ModulePath = Vec<String>;

/// A folder may use only those before it. What is not listed, such as `error` and `pb`, is below them all.
const LAYERS: &[&str] = &[
    "store", "proof", "wording", "game", "rulesets", "ledger", "access", "audit", "exchange", "service", "api",
    "console", "server", "client", "discord", "cli",
];

#[derive(Default)]
struct Module {
    source: String,
    /// The names that it imports, each with the path that it gave.
    imports: BTreeMap<String, ModulePath>,
    /// The paths that its code mentions. An import that is only passed on is not among them.
    mentions: Vec<ModulePath>,
}

impl Module {
    fn import(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| {
            if name == "self" && !prefix.is_empty() { prefix.to_vec() } else { [prefix, &[name.to_string()]].concat() }
        };
        match tree {
            syn::UseTree::Path(path) => self.import(&with(&path.ident), &path.tree),
            syn::UseTree::Group(group) => group.items.iter().for_each(|item| self.import(prefix, item)),
            syn::UseTree::Name(name) => drop(self.imports.insert(with(&name.ident).pop().unwrap(), with(&name.ident))),
            syn::UseTree::Rename(rename) => drop(self.imports.insert(rename.rename.to_string(), with(&rename.ident))),
            syn::UseTree::Glob(_) => {}
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&[], &item.tree);
    }

    fn visit_item_mod(&mut self, _inline_tests: &syn::ItemMod) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}

fn read_modules(folder: &Path, path: &[String], modules: &mut BTreeMap<ModulePath, Module>) {
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
        let own_path = if name == "mod" { path.to_vec() } else { [path, std::slice::from_ref(&name)].concat() };
        if file.is_dir() {
            read_modules(&file, &own_path, modules);
        } else if file.extension().unwrap() == "rs" && !["lib", "main", "tests"].contains(&name.as_str()) {
            let mut module = Module { source: fs::read_to_string(&file).unwrap(), ..Module::default() };
            module.visit_file(&syn::parse_file(&module.source).unwrap());
            // Macros hide what they mention, so every import counts, except in a file that lists a folder's parts.
            if name != "mod" {
                module.mentions.extend(module.imports.values().cloned());
            }
            modules.insert(own_path, module);
        }
    }
}

fn modules() -> BTreeMap<ModulePath, Module> {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut modules);
    modules
}

/// The file that defines what a path leads to, if that is in this crate.
fn definition(modules: &BTreeMap<ModulePath, Module>, from: &[String], path: &[String]) -> Option<ModulePath> {
    let mut at = from.to_vec();
    for (place, name) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(name)].concat();
        let import = modules.get(&at).and_then(|module| module.imports.get(name)).filter(|import| import[0] != *name);
        match name.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            _ if import.is_some() => return definition(modules, &at, &[&import?[..], &path[place + 1..]].concat()),
            _ => return (place > 0 && !at.is_empty()).then_some(at),
        }
    }
    // A folder that is imported whole leads nowhere yet: the paths through it do.
    let is_folder = modules.keys().any(|other| other.len() > at.len() && other.starts_with(&at));
    (!is_folder).then_some(at)
}

fn dependencies() -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
    let modules = modules();
    let of = |(path, module): (&ModulePath, &Module)| {
        let used = module.mentions.iter().filter_map(|mention| definition(&modules, path, mention));
        (path.clone(), used.filter(|used| used != path).collect())
    };
    modules.iter().map(of).collect()
}

#[test]
fn no_file_depends_on_itself_through_others() {
    let mut left = dependencies();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > 1_000, "the imports were not understood");
    // Whatever uses nothing that is left, or is used by nothing that is left, is in no circle.
    loop {
        let before = left.clone();
        let is_used = |path: &ModulePath| before.values().any(|used| used.contains(path));
        left.retain(|path, used| is_used(path) && used.iter().any(|used| before.contains_key(used)));
        if left.len() == before.len() {
            break;
        }
    }
    assert_eq!(Vec::from_iter(left.keys().map(|path| path.join("/"))), [""; 0]);
}

#[test]
fn folders_depend_one_way() {
    let layer = |path: &ModulePath| LAYERS.iter().position(|layer| *layer == path[0]);
    for (path, used) in dependencies() {
        for used in used {
            assert!(layer(&used) <= layer(&path), "{} uses {}", path.join("/"), used.join("/"));
        }
    }
}

#[test]
fn the_discord_bot_reaches_a_campaign_only_through_the_api() {
    for (path, used) in dependencies().into_iter().filter(|(path, _)| path[0] == "discord") {
        let is_inside =
            |used: &&ModulePath| ["store", "ledger", "access", "audit", "game", "server"].contains(&&*used[0]);
        assert_eq!(used.iter().find(is_inside), None, "{}", path.join("/"));
    }
}

#[test]
fn only_the_dispatch_names_a_rule_set_outside_its_own_folders() {
    let is_own = |path: &ModulePath| path.iter().any(|name| name == "trust" || name == "points");
    let marks =
        ["Trust", "trust_", "trust::", "trustSheet", "ContactPoints", "Contact Points", "points_sheet", "::points"];
    let naming = modules()
        .into_iter()
        .filter(|(path, module)| !is_own(path) && marks.iter().any(|mark| module.source.contains(mark)));
    assert_eq!(
        Vec::from_iter(naming.map(|(path, _)| path.join("/"))),
        ["cli/rulesets", "console/rulesets", "rulesets/dispatch"]
    );
}
