(* Allocates deep in recursion, where the collector must look every return address up, and raises. *)
let rec build n = if n = 0 then [] else string_of_int n :: build (n - 1)
let rec fall depth = if depth = 0 then raise Exit else 1 + fall (depth - 1)

let () =
  let kept = Hashtbl.create 16 and sum = ref 0 in
  for i = 1 to 20000 do
    Hashtbl.replace kept (i mod 500) (build (i mod 300));
    sum := !sum + List.length (Hashtbl.find kept (i mod 500)) + (try fall (i mod 7) with Exit -> 1)
  done;
  Gc.compact ();
  print_int !sum
