mod codes; mod config; mod findings; mod object; mod problem; mod quantity; mod risk; mod schema; mod syntax; mod tree; mod value; mod yaml;
mod input; mod kinds; mod expand; mod layout; mod diff; mod selector; mod patch; mod check; mod plan;
#[cfg(test)] mod testing;
