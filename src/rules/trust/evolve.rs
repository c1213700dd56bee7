//! Applying the events of Trust and Risk, and keeping the lists of what falls due in step.

use std::sync::Arc;

use super::{
    Secrets, State, Trust, decay,
    state::{Company, Relationship, Task, retired_key},
    view::ATTENTION_DAYS,
};
use crate::{
    id::{Pair, TaskId},
    limits::RECENT_ROWS,
    pb::{RelationshipStatus as Status, TaskStatus, TrustCause, event::Body},
    rules::{HouseRules, Table, game::rows_of},
};

struct Evolving<'a> {
    state: &'a mut State,
    today: i32,
    rules: HouseRules,
}

pub fn evolve(table: &mut Table, body: &Body, was_inactive: bool) {
    let mut it = Evolving { state: &mut table.trust, today: table.day, rules: table.house_rules };
    let subjects = body.subjects();
    let pair = Pair::of(subjects.character, subjects.npc);
    if subjects.task.is_empty() {
        it.relationship_event(&pair, body, was_inactive);
    } else {
        it.task_event(&pair, subjects.task, body);
    }
}

fn add(count: &mut i32, more: i32) {
    *count = count.saturating_add(more);
}

impl Evolving<'_> {
    fn relationship_event(&mut self, pair: &Pair, body: &Body, was_inactive: bool) {
        let today = self.today;
        match body {
            Body::InteractionRecorded(_) => self.touch(pair, |r| add(&mut r.interactions, 1)),
            Body::ContactMade(_) => self.change(pair, |r| (r.status, r.trust) = (Status::Active, Trust::LOWEST)),
            Body::ContactGranted(e) => self.change(pair, |r| {
                (r.status, r.trust, r.decayed) = (Status::Active, Trust::clamped(e.trust), 0);
                (r.restorable, r.refund, r.last_contact) = (false, None, e.last_contact_day);
                r.failure_bonus = e.failure_bonus.unwrap_or(r.failure_bonus);
                spend_attempt(r, e.attempt_level);
            }),
            Body::TrustCheckRolled(e) => self.change(pair, |r| spend_attempt(r, e.attempt_level)),
            Body::TrustChanged(e) => {
                self.change(pair, |r| {
                    r.trust = Trust::clamped(e.to);
                    match e.cause() {
                        TrustCause::Regained => add(&mut r.decayed, -1),
                        TrustCause::Gm => r.decayed = 0,
                        _ => {}
                    }
                });
                if e.cause() == TrustCause::Fallout {
                    let loss = (pair.npc.clone(), e.from.saturating_sub(e.to));
                    let lost = Pair::of(&e.character, &e.because_of);
                    self.change(&lost, |r| r.refund.iter_mut().for_each(|refund| refund.push(loss.clone())));
                }
            }
            Body::TrustDecayed(e) => self.change(pair, |r| {
                r.trust = Trust::clamped(e.to);
                add(&mut r.decayed, 1);
            }),
            Body::DecayPolicySet(e) => self.change(pair, |r| r.policy = e.policy()),
            Body::KeptInTouch(_) => self.touch(pair, |_| {}),
            Body::RelationshipEnded(_) => self.change(pair, |r| r.status = Status::Ended),
            Body::TroubleRectified(e) => {
                self.state.in_trouble.remove(pair);
                self.touch(pair, |r| {
                    (r.status, r.trouble) = (Status::Active, None);
                    r.gold_spent += i64::from(e.cost);
                });
            }
            Body::ContactLost(e) => {
                self.state.in_trouble.remove(pair);
                self.change(pair, |r| {
                    (r.status, r.trouble) = (Status::Lost, None);
                    (r.restorable, r.refund) = (e.restorable, e.restorable.then(Vec::new));
                });
                let penalties = self.state.penalties.entry(pair.character.clone()).or_default();
                add(&mut penalties.trust_dc, e.trust_dc_penalty);
                add(&mut penalties.future_trust, e.future_trust_penalty);
            }
            Body::ContactRestored(_) => self.touch(pair, |r| (r.status, r.restorable) = (Status::Active, false)),
            Body::RestorationAnnounced(_) => self.change(pair, |r| r.refund = None),
            Body::CharacterAdjusted(e) => {
                let penalties = self.state.penalties.entry(pair.character.clone()).or_default();
                penalties.trust_dc = e.trust_dc_penalty.unwrap_or(penalties.trust_dc);
                penalties.future_trust = e.future_trust_penalty.unwrap_or(penalties.future_trust);
            }
            Body::CharacterActivitySet(e) if e.active && was_inactive => {
                let rows = rows_of(&self.state.relationships, &e.character).filter(|(_, r)| r.is_current());
                for pair in rows.map(|(pair, _)| pair.clone()).collect::<Vec<_>>() {
                    self.touch(&pair, |_| {});
                }
            }
            Body::TimeAdvanced(_) => {
                let passed = self.state.decay_due.iter().take_while(|(day, _)| *day <= today);
                self.reschedule(passed.map(|(_, pair)| pair.clone()).collect());
            }
            Body::HouseRulesSet(_) => {
                self.reschedule(self.state.decay_due.iter().map(|(_, pair)| pair.clone()).collect())
            }
            _ => {}
        }
    }

    fn task_event(&mut self, pair: &Pair, id: &str, body: &Body) {
        let today = self.today;
        match body {
            Body::TaskProposed(e) => {
                self.state.turns += 1;
                let (terms, turn) = (e.terms.clone().unwrap_or_default(), self.state.turns);
                let task = Task { pair: pair.clone(), status: TaskStatus::Proposed, terms, turn, ..Task::default() };
                self.state.tasks.insert(id.into(), Arc::new(task));
            }
            Body::TaskRevised(e) => self.change_task(id, |task| task.terms = e.terms.clone().unwrap_or_default()),
            Body::TaskRefused(_) => self.touch(pair, |_| {}),
            Body::NegotiationRolled(e) if !e.escalation => {
                self.touch(pair, |_| {});
                if !e.won {
                    self.change_task(id, |task| task.wait_day = today + 1);
                }
            }
            Body::TaskAgreed(e) => {
                self.state.turns += 1;
                let turn = self.state.turns;
                self.change_task(id, |task| {
                    (task.status, task.turn, task.due_day, task.retry_day) = (TaskStatus::Underway, turn, e.due_day, 0);
                    task.favors_owed.extend((!e.favor.is_empty()).then(|| e.favor.clone()));
                });
                self.change(pair, |r| {
                    add(&mut r.tasks_under_way, 1);
                    r.gold_spent += i64::from(e.price) + i64::from(e.enticement);
                });
            }
            Body::TaskEscalated(e) => self.change_task(id, |task| task.terms.risk = e.risk),
            Body::TaskChecked(e) if e.passed => self.change_task(id, |task| {
                task.stages_passed = e.stage;
                if e.next_due_day != 0 {
                    task.due_day = e.next_due_day;
                }
            }),
            Body::TaskSucceeded(_) => self.end_task(pair, id, TaskStatus::Succeeded),
            Body::TaskCancelled(_) => self.end_task(pair, id, TaskStatus::Cancelled),
            Body::TaskFailed(e) => {
                self.end_task(pair, id, if e.abandoned { TaskStatus::Abandoned } else { TaskStatus::Failed });
                self.change_task(id, |task| (task.retry_day, task.failed_before) = (e.retry_day, true));
                self.change(pair, |r| add(&mut r.failure_bonus, 1));
            }
            Body::FavorSettled(_) => {
                self.change_task(id, |task| drop(task.favors_owed.drain(..task.favors_owed.len().min(1))))
            }
            Body::TroubleStarted(e) => {
                self.state.in_trouble.insert(pair.clone());
                self.change(pair, |r| (r.status, r.trouble) = (Status::InTrouble, e.trouble));
            }
            _ => {}
        }
    }

    /// Changes a relationship, and moves its next decay check to match.
    fn change(&mut self, pair: &Pair, change: impl FnOnce(&mut Relationship)) {
        let relationship = match self.state.relationships.get_mut(pair) {
            Some(relationship) => relationship,
            None => self.state.relationships.entry(pair.clone()).or_default(),
        };
        let relationship = Arc::make_mut(relationship);
        change(relationship);
        let next = decay::next_day(relationship, self.rules, self.today);
        let old = std::mem::replace(&mut relationship.next_decay, next);
        if old != next {
            old.map(|day| self.state.decay_due.remove(&(day, pair.clone())));
            next.map(|day| self.state.decay_due.insert((day, pair.clone())));
        }
    }

    /// A change that also counts as last contact (T24).
    fn touch(&mut self, pair: &Pair, change: impl FnOnce(&mut Relationship)) {
        let today = self.today;
        self.change(pair, |relationship| {
            relationship.last_contact = today;
            change(relationship);
        });
    }

    fn reschedule(&mut self, pairs: Vec<Pair>) {
        for pair in pairs {
            self.change(&pair, |_| {});
        }
    }

    fn end_task(&mut self, pair: &Pair, id: &str, status: TaskStatus) {
        let mut was_under_way = false;
        self.change_task(id, |task| {
            was_under_way = task.status == TaskStatus::Underway;
            (task.status, task.due_day) = (status, 0);
        });
        if was_under_way {
            self.touch(pair, |r| add(&mut r.tasks_under_way, -1));
        }
    }

    /// Changes a task, and keeps the lists of due and closed tasks in step.
    fn change_task(&mut self, id: &str, change: impl FnOnce(&mut Task)) {
        let Some(task) = self.state.tasks.get_mut(id).map(Arc::make_mut) else { return };
        let place = |task: &Task| (task.status == TaskStatus::Underway).then_some((task.due_day, task.turn));
        let (old, was_closed) = (place(task), task.is_closed());
        change(task);
        let (new, closed) = (place(task), task.is_closed());
        if old != new {
            old.map(|key| self.state.tasks_due.remove(&key));
            new.map(|key| self.state.tasks_due.insert(key, id.into()));
        }
        if closed && !was_closed {
            self.state.recently_closed.push_back(id.into());
            if self.state.recently_closed.len() > RECENT_ROWS
                && let Some(oldest) = self.state.recently_closed.pop_front()
            {
                self.state.tasks.remove(&oldest);
                self.state.retired.insert(retired_key(&oldest));
            }
        }
    }
}

fn spend_attempt(relationship: &mut Relationship, level: i32) {
    if level != 0 && !relationship.attempts.contains(&level) {
        relationship.attempts.push(level);
    }
}

impl State {
    /// The task that the next closing one would push out of the state.
    pub fn next_to_retire(&self) -> Option<&TaskId> {
        self.recently_closed.front().filter(|_| self.recently_closed.len() >= RECENT_ROWS)
    }
}

impl Secrets {
    pub fn evolve(&mut self, body: &Body, today: i32) {
        let (interactions, negotiations) = match body {
            Body::SecretTermsSet(e) => {
                self.terms.insert(e.task.as_str().into(), Arc::new(e.terms.clone().unwrap_or_default()));
                return;
            }
            Body::InteractionRecorded(_) => (1, 0),
            Body::TaskRefused(_) => (0, 1),
            Body::NegotiationRolled(e) if !e.escalation => (0, 1),
            _ => return,
        };
        let subjects = body.subjects();
        let days = self.company.entry(Pair::of(subjects.character, subjects.npc)).or_default();
        days.retain(|company| company.day > today - ATTENTION_DAYS);
        match days.back_mut().filter(|company| company.day == today) {
            Some(company) => {
                add(&mut company.interactions, interactions);
                add(&mut company.negotiations, negotiations);
            }
            None => days.push_back(Company { day: today, interactions, negotiations }),
        }
    }
}
