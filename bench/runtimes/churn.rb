# Allocates, raises, and switches fibers.
def fall(depth)
  depth.zero? ? raise(ArgumentError) : [depth].each { |d| fall(d - 1) }
end
kept = []
sum = 0
count = (1..).each
600_000.times do |i|
  kept[i % 20_000] = { text: "item#{i}" }
  sum += kept[i % 20_000][:text].size
  begin
    fall(i % 7) if (i % 50).zero?
  rescue ArgumentError => e
    sum += e.backtrace.size + count.next
  end
end
GC.start
puts sum
