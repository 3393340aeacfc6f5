// Allocates, throws, and leaves and re-enters generated code.
function fall(depth) {
    if (depth === 0) throw new RangeError("bottom");
    return [depth].map(d => fall(d - 1));
}
let kept = [], sum = 0;
for (let i = 0; i < 400000; i++) {
    kept[i % 20000] = { text: JSON.stringify({ i, list: [i, String(i)] }) };
    sum += kept[i % 20000].text.replace(/\d/g, "").length;
    if (i % 50 === 0) try { fall(i % 7); } catch (error) { sum += error.stack.split("\n").length; }
}
console.log(sum);
