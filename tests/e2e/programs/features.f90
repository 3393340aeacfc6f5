! Each procedure is called with values that test_fortran.py knows. They all use their arguments.
module Model
  implicit none
  private
  public :: arrays, scalars, strings, derived, polymorphic, any_rank, globals, host, level, table
  public :: grid, shape, polygon, prism, circle
  integer :: Level = 3
  real(8), allocatable :: table(:, :)

  type grid
    integer :: steps = 0
    real(8), allocatable :: cells(:)
    real, pointer :: field(:, :) => null()
    character(:), allocatable :: title
    integer :: halo(-1:0) = 0
    integer, allocatable :: limit
  end type

  type, abstract :: shape
    integer :: id = 0
  end type
  type, extends(shape) :: polygon
    integer :: sides = 0
  end type
  type, extends(polygon) :: prism
    integer :: height = 0
  end type
  type, extends(shape) :: circle
    real :: radius = 0
  end type
contains
  subroutine arrays(line, box, owned, alias, maybe)
    real(8), intent(in) :: line(:), box(0:, :, :)
    integer, allocatable, intent(in) :: owned(:)
    integer, pointer, intent(in) :: alias(:)
    real(8), optional, intent(in) :: maybe(:)
    print *, line, box, allocated(owned), associated(alias)
    if (present(maybe)) print *, maybe
  end subroutine

  function scalars(n, scale, copy, weight_of, flag, maybe, maybe_copy, last) result(filled)
    integer, intent(in) :: n
    real(8), intent(in) :: scale
    integer(2), value :: copy
    real, value :: weight_of
    logical, intent(in) :: flag
    real, optional, intent(in) :: maybe
    integer, optional, value :: maybe_copy
    real, intent(in) :: last
    real(8) :: filled(n)
    filled = scale + copy + weight_of + last + merge(1, 0, flag)
    if (present(maybe)) filled = filled + maybe
    if (present(maybe_copy)) filled = filled + maybe_copy
  end function

  subroutine strings(text, side, fixed, grown, maybe)
    character(*), intent(in) :: text
    character, intent(in) :: side
    character(4), intent(in) :: fixed
    character(:), allocatable, intent(in) :: grown
    character(*), optional, intent(in) :: maybe
    print *, text, side, fixed
    if (allocated(grown)) print *, grown
    if (present(maybe)) print *, maybe
  end subroutine

  subroutine derived(mesh)
    type(grid), intent(in) :: mesh
    print *, mesh%steps
  end subroutine

  subroutine polymorphic(figure, figures)
    class(shape), intent(in) :: figure, figures(:)
    print *, figure%id, size(figures)
  end subroutine

  subroutine any_rank(values)
    real(8), intent(in) :: values(..)
    print *, size(values)
  end subroutine

  subroutine globals()
    print *, level, table
  end subroutine

  ! The optimiser passes these two integers by value.
  real(8) function repeated(values, rounds, stride)
    real(8), intent(in) :: values(:)
    integer, intent(in) :: rounds, stride
    integer :: i
    repeated = 0
    do i = 1, rounds, stride
      repeated = repeated + sum(sqrt(values + i))
    end do
  end function

  subroutine host(values, n)
    real(8), intent(in) :: values(:)
    integer, intent(in) :: n
    print *, repeated(values, n, n / 2), repeated(values(2:), n + 1, n)
    call helper(n)
    call helper(n + 1)
  contains
    subroutine helper(depth)
      integer, intent(in) :: depth
      print *, values(:depth)
    end subroutine
  end subroutine
end module

subroutine Scale_Rows(m, a, lda)
  integer m, lda, first, passes
  real(8) a(lda, *)
  common /options/ first, passes
  a(first:m, 1) = passes
end subroutine

program Driver
  use model
  implicit none
  real(8) :: x(10) = 1, box(2, 3, 4) = 1
  real, target :: field(3, 5)
  integer, allocatable :: owned(:)
  integer, target :: store(9)
  integer, pointer :: alias(:) => null()
  character(:), allocatable :: grown
  type(grid) :: mesh
  type(circle) :: circles(3)
  integer :: one, two
  common /options/ one, two

  call arrays(x(1:9:2), box, owned, alias)
  allocate (owned(-2:4))
  alias => store(2:9)
  call arrays(x(5:1), box(:, 2:, :), owned, alias, x)

  print *, scalars(2, 1.5d0, -3_2, 4.5, .true., last=7.0)
  print *, scalars(2, 1.5d0, -3_2, 4.5, .false., 5.0, 6, 7.0)

  call strings("abc", "L", "abcd", grown)
  grown = "abcde"
  call strings("", "R", "abcd", grown, "abcdef")

  call derived(mesh)
  mesh = grid(2, x(:6), field, "abcd", [7, 8], 9)
  call derived(mesh)

  call polymorphic(circle(1, 2.5), circles)
  call polymorphic(prism(3, 4, 5), [polygon(0, 0)])

  call any_rank(x(1))
  call any_rank(x)
  call any_rank(box)

  allocate (table(2, 5), source=0d0)
  call globals()
  call host(x, 4)
  one = 1
  two = 2
  call scale_rows(3, box, 6)
  call helper(x(:2))
contains
  subroutine helper(items)
    real(8), intent(in) :: items(:)
    print *, items
  end subroutine
end program
