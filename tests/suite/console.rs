//! The console's forms and words, over plain HTTP. The tests in `tests/browser` have its script.

use campaign_ledger::{pb, rulesets};
use serde_json::{Value, json};

use crate::support::{
    server::{Api, Server},
    words::{number, rows},
};

struct Browser {
    api: Api,
    cookie: String,
}

impl Browser {
    fn of(api: &Api) -> Self {
        Self { api: api.clone(), cookie: api.sign_in() }
    }

    fn get(&self, path: &str) -> String {
        self.api.get(&format!("/c/{}{path}", self.api.campaign), ("cookie", &self.cookie)).1
    }

    fn post(&self, path: &str, fields: &[(&str, &str)]) -> String {
        self.api.submit(&format!("/c/{}{path}", self.api.campaign), &self.cookie, fields).1
    }
}

fn text_of(html: &str) -> String {
    String::from_iter(
        html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text).to_owned() + " "),
    )
}

/// Field names, method names, enum values, roll names and rule numbers.
fn jargon(html: &str) -> Vec<String> {
    let is_jargon = |word: &&str| {
        let is_camel =
            word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let is_rule = word.strip_prefix(['T', 'P', 'R']).is_some_and(|number| number.parse::<u8>().is_ok());
        let is_roll = word.split_once('/').is_some_and(|(kind, rest)| !kind.is_empty() && !rest.is_empty());
        (is_camel || is_rule || is_roll || word.contains(['_', '`'])) && *word != "JavaScript"
    };
    let text = text_of(html);
    let words = text.split(|c: char| !c.is_alphanumeric() && !"/_`".contains(c));
    words.filter(is_jargon).map(String::from).collect()
}

fn values_of<'a>(html: &'a str, attribute: &str) -> Vec<&'a str> {
    let start = format!(" {attribute}=\"");
    Vec::from_iter(html.match_indices(&start).filter_map(|(place, _)| html[place + start.len()..].split('"').next()))
}

#[test]
fn no_form_page_or_refusal_shows_the_apis_own_names() {
    let server = Server::started(&["--demo"]);
    let mut found = Vec::new();
    for (campaign, pair) in [("harbour-lights", "ama/mira"), ("ring-station", "ines/okafor")] {
        let api = Api { campaign: campaign.into(), ..server.api.clone() };
        let state = api.state();
        let (character, npc) = pair.split_once('/').unwrap();
        let player = api.invite(&format!("role=ROLE_PLAYER characters=[{character}]")).0;
        let rule_set = pb::RuleSet::from_str_name(state["ruleSet"].as_str().unwrap()).unwrap();
        let commands =
            campaign_ledger::game::SHARED_COMMANDS.iter().chain(rulesets::profile(rule_set).unwrap().commands);
        let task = rows(&state["tasks"]).last().map_or("", |task| task["id"].as_str().unwrap());
        for browser in [Browser::of(&api), Browser::of(&player)] {
            let mut check = |place: &str, html: &str| {
                found.extend(jargon(html).into_iter().map(|word| format!("{word} at {place}")))
            };
            let mut pages = Vec::from_iter(
                ["", "/contacts", "/ask", "/audit", "/story", "/disputes", "/settings"].map(String::from),
            );
            pages.push(format!("/contacts/{pair}"));
            pages.extend(
                (1..number(&state["sequence"])).step_by(4).flat_map(|n| [format!("/audit/{n}"), format!("/amend/{n}")]),
            );
            pages.iter().for_each(|path| check(path, &browser.get(path)));
            for command in commands.clone() {
                let form = browser.get(&format!("/do/{}?character={character}&npc={npc}&task={task}", command.name));
                check(command.name, &form);
                let subjects = [("command", command.name), ("character", character), ("npc", npc), ("task", task)];
                // Each field in turn is past its limit, whether that is one of size or of length.
                let too_much = "9".repeat(10_001);
                for field in
                    values_of(&form, "name").into_iter().filter(|name| subjects.iter().all(|(own, _)| own != name))
                {
                    for value in ["-99999999", &too_much] {
                        let fields = [&subjects[..], &[(field, value), ("expected", "1")]].concat();
                        check(&format!("{} {field}", command.name), &browser.post("/odds", &fields));
                        check(
                            &format!("{} {field}", command.name),
                            &browser.post("/do", &fields[..fields.len() - usize::from(browser.api.token == api.token)]),
                        );
                    }
                }
            }
            for (path, fields) in
                [("/invite", [("role", "ROLE_VIEWER"), ("days", "-1")]), ("/revoke", [("token", ""), ("x", "")])]
            {
                check(path, &browser.post(path, &fields));
            }
        }
    }
    found.dedup();
    assert_eq!(found, [""; 0]);
}

#[test]
fn an_edit_sends_what_was_changed_and_an_emptied_field_is_cleared_or_refused() {
    let server = Server::playing();
    let gm = Browser::of(&server.api);
    server
        .api
        .when("proposeTask task=t character=ama npc=mira description=x risk=1 skill=Forgery skillBonus=9 price=5");
    let was = r#"{"task": "t", "description": "x", "skillBonus": 9, "price": 5, "stages": 1}"#;
    let revise = |stages| {
        let fields = [("description", "x"), ("skillBonus", ""), ("price", ""), ("stages", stages)];
        gm.post("/do", &[&[("command", "reviseTask"), ("task", "t"), ("was", was)], &fields[..]].concat())
    };
    assert!(revise("").contains("Stages is empty"));
    revise("1");
    let task = &server.api.state()["tasks"][0];
    assert_eq!((&task["skillBonus"], &task["price"]), (&json!(3), &Value::Null));

    let added = gm.post("/do", &[("command", "addNpc"), ("name", "Hale"), ("trustSheet.heroic", "false")]);
    assert_eq!(text_of(&added).trim(), "The GM adds Hale.");
}

#[test]
fn asking_again_for_an_open_task_makes_no_copy_and_waits_its_day() {
    let server = Server::playing();
    let ask = |rest: &str| format!("ask ama mira {rest} --risk 1 --skill forgery");
    server.run(&ask("'forge a writ' --roll 1 --contact-roll 20"));
    assert!(server.fails(&ask("'Forge a writ.'")).contains("until day 2"));
    server.run("advance 1");
    assert!(server.run(&ask("'forge a writ' --price 7 --odds")).contains('%'));
    server.run(&ask("'forge a writ' --price 7 --roll 20 --contact-roll 1"));
    let state = server.api.state();
    assert_eq!((rows(&state["tasks"]).len(), &state["relationships"][0]["goldSpent"]), (1, &json!("7")));
}

#[test]
fn a_date_that_has_just_been_does_not_pass_a_year_unasked() {
    let server = Server::playing();
    server.run("calendar --gregorian '1 April 1925'");
    let gm = Browser::of(&server.api);
    for date in ["1 April", "31 March"] {
        assert!(server.fails(&format!("advance --to '{date}'")).contains(&format!("write {date} 1926")));
        assert!(gm.post("/do", &[("command", "advanceTime"), ("until", date)]).contains(&format!("write {date} 1926")));
    }
    server.run("advance --skip-decay --to '1 February'");
    assert!(server.run("advance --skip-decay --to '1 February 1927'").contains("365 days pass"));
}

#[test]
fn what_a_list_leaves_out_is_said() {
    let server = Server::playing();
    let npcs =
        (0..45).flat_map(|n| [format!("addNpc npc=n{n} name=N{n}"), format!("grantContact character=ama npc=n{n}")]);
    server.api.act(npcs);
    server
        .api
        .act((0..203).map(|n| format!("proposeTask character=ama npc=mira description=t{n} risk=1 skillBonus=0")));
    let tonight = text_of(&Browser::of(&server.api).get(""));
    for words in ["1 to 12 of 200", "3 older open tasks", "The server rolls the other 6"] {
        assert!(tonight.contains(words), "{words}");
    }
}
