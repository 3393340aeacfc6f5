#!/usr/bin/env escript
%% Allocates in several processes, and throws.
-mode(compile).

fall(0) -> throw(bottom);
fall(Depth) -> 1 + fall(Depth - 1).

work(0, Kept, Sum) -> garbage_collect(), Sum + map_size(Kept);
work(I, Kept, Sum) ->
    Text = integer_to_list(I),
    Caught = try fall(I rem 7) catch bottom -> 1 end,
    work(I - 1, Kept#{I rem 20000 => Text}, Sum + length(Text) + Caught).

main(_) ->
    Parent = self(),
    Workers = [spawn(fun() -> Parent ! work(300000, #{}, 0) end) || _ <- lists:seq(1, 4)],
    io:format("~p~n", [lists:sum([receive Sum -> Sum end || _ <- Workers])]).
